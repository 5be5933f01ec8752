"""The nearest of many vectors."""

import numpy as np
import torch

from classifier.model.tokens import Array

_SHARPNESS = 10
_GROUP, _BATCH = 32, 256


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def nearest(queries: Array, anchors: Array, count: int) -> tuple[Array, Array, Array]:
    """For each unit vector: its nearest anchors, their shares in a weighted mean, and the cosine of the first."""
    padded = torch.from_numpy(np.pad(anchors, ((0, -len(anchors) % _GROUP), (0, 0)))).bfloat16()
    places, found = torch.arange(len(padded)).view(_GROUP, -1), []
    for batch in torch.from_numpy(queries).bfloat16().split(_BATCH):
        # The best groups hold the best anchors, and are far quicker to find.
        cosines = batch @ padded.T
        groups = cosines.view(len(batch), _GROUP, -1).amax(1).float().topk(count).indices
        candidates = places.T[groups].flatten(1)
        best = cosines.gather(1, candidates).float().topk(count)
        found.append((candidates.gather(1, best.indices), best.values))
    near, cosines = (torch.cat(part) for part in zip(*found, strict=True))
    return near.numpy(), (_SHARPNESS * cosines).softmax(1).numpy(), cosines[:, 0].numpy()
