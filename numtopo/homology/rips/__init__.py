"""Vietoris-Rips persistence. docs/theory.md has the mathematics.

No triangle or tetrahedron is ever listed. Each edge is asked what it can change in homology, nearly all
answer "nothing", and only the few *critical* simplices are paired. Read the files in this order:

1. ``persistence``: the public function, which calls the steps below, and ``result``: what it returns.
2. ``filtration``: the edges in their order, sorted only as far as they are needed. ``complex_cpu`` is the
   form in which kernels see them.
3. ``lunes_cpu``: the central idea, which finds the critical simplices. ``lunes`` runs it.
4. ``pairing``: which critical simplex creates a class, and which destroys it.
5. ``classes_cpu``: the pairing itself. ``flow_cpu`` rewrites a cell in earlier cells, ``nodes_cpu`` remembers
   the cells that were met, ``class_sums_cpu`` adds their classes, and ``classes`` provides the memory.
6. ``cycles`` and ``surfaces``: a cycle for each loop and for each void. ``origin`` is what a result keeps for them.

The rest can be read when it is met:

- ``edge_lists_cpu`` and ``graph`` pick and sort edges, and ``close_pairs`` finds them with no matrix.
- ``missing_edges`` reads a matrix that leaves edges out, and ``error_bounds`` says what landmarks lose.
- ``last_birth_cpu`` says how far to sort at first.
- ``bitsets_cpu`` holds sets of vertices, and ``patches_cpu`` keeps them short in a large sparse graph.
- ``cascades_cpu`` finds the edges that the topological loss needs.
"""
