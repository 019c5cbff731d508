"""What a map keeps of its data's shape, and where it lies.

Every check takes the same rows in the data and in the map, and looks only at their distances. So none depends on
the map's scale or rotation, and a map that keeps all distances passes them all.

- ``auditor``: ``audit``, which runs the checks. ``results`` holds what it returns, and ``sentences`` words that.
- ``spaces``: the data and the map side by side. ``samples`` draws rows from them.
- ``verdicts``: what became of each loop, from ``rings``, ``polygons`` and ``crossings``.
- ``false_loops``: rings of the map that the data lacks.
- ``clusters``: clusters that are split or merged.
- ``stretches``: the edges of the data's spanning tree that the map stretches most.
- ``row_errors``: how wrong each row's place is.
"""
