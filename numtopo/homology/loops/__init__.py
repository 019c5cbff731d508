"""The significant loops of data, with a cycle and a phase for each. The files in the order of the work:

- ``coordinates``: coordinates for the rows, with and without the directions that hold only noise.
- ``landmark_views``: a few sets of landmarks that stand for the data, each robust to another kind of noise.
- ``holes``: a view's bars, with their cycles. ``p_values`` judges them.
- ``surveys``: the view with the most significant loops.
- ``cocycles``: how often each edge between landmarks winds round a loop.
- ``angles``: from that, an angle for each landmark that has a part in the loop.
- ``arc_length``: those angles, spaced by length. ``charts`` takes a loop through these three steps.
- ``phases``: from the landmarks' angles, an angle for any row.
- ``finder``: ``find_loops`` and its result.
- ``planes``: the plane in which to draw a loop.
"""
