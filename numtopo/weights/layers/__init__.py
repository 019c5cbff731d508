"""From a model, a checkpoint or a pytree to the matrices of its layers.

Names and shapes decide what is a layer, so that values can be read one tensor at a time. ``layer_matrices``
runs the steps, which are, in reading order:

1. ``sources`` lists the tensors as a ``Network`` (see ``tensors``), helped by ``files`` and ``torch_modules``.
2. ``quantized`` and ``reparametrized`` put a weight in the place of the parts that it is stored as.
3. ``selection`` sorts the tensors into layers and the rest. It asks ``recognition``, which judges by the habits
   in ``names`` and ``flax_kernels``, and answers with one of the ``forms``: a way to reshape a tensor.
4. As the tensors are read, ``ties`` finds those that count already, and ``biases`` appends each one's bias.
"""

from numtopo.weights.layers.layer_matrices import TIED, Layers, Patterns

__all__ = ["TIED", "Layers", "Patterns"]
