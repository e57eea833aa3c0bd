"""Arrays from the host to the device."""

import numpy as np
import torch
from torch import Tensor


def uploaded(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """The array as a tensor, without waiting for a GPU to finish its earlier work.

    CUDA copies ordinary host memory aside before it returns, so the array is free at once.
    """
    tensor = torch.from_numpy(array)
    if tensor.device == device and dtype in (None, tensor.dtype):
        return tensor
    return tensor.to(device, dtype, non_blocking=True)
