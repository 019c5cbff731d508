"""Neural persistence (Rieck et al., 2019): the topology of weight matrices."""
