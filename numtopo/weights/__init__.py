"""Neural persistence (Rieck et al., 2019): the topology of weight matrices.

Read in this order:

1. ``persistence``: the definition, and the function that measures a network.
2. ``layer_graph``, ``layer_tree`` and ``extremes``: one matrix as a graph, its maximum spanning tree, and the
   largest and smallest weights, which start the tree and give the bounds.
3. ``monitor``, ``common_layers``, ``unrolled_filters`` and ``deep_graph``: the uses and variants, in any order.

``layers/`` finds the matrices in whatever the user passes. It needs nothing from here.
"""
