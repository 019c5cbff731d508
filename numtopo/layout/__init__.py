"""A layout of the whole data in free coordinates, which the encoder then learns.

``whole`` runs the stages, each of which has a file: the ``source`` of distances, the ``graph`` of close pairs, a
``sketch`` of the large scale with the data's loops as ``rings``, and the forces that ``relax`` the sketch
while ``hoops`` keep the rings open.
"""
