"""Loss functions: pointwise work, a lookup or a mask, and a reduction in one kernel."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample, uniform

from assay import case


def logits_and_labels(n, dtype):
    return sample(dtype, n, 13), torch.randint(13, (n,)), torch.rand(13) + 0.5


def pairs_and_signs(n, dtype):
    return sample(dtype, n, 9), sample(dtype, n, 9), torch.randint(2, (n,)) * 2.0 - 1


@case(lambda n, dtype: logits_and_labels(n, dtype)[:2], backward=True)
def cross_entropy(logits, labels):
    return F.cross_entropy(logits, labels, ignore_index=3)


@case(logits_and_labels)
def cross_entropy_weighted_and_smoothed(logits, labels, weights):
    return F.cross_entropy(logits, labels, weights, label_smoothing=0.1)


@case(lambda n, dtype: (sample(dtype, 2, 5, n, 6), torch.randint(5, (2, n, 6))))
def nll_loss_per_pixel(scores, labels):
    return F.nll_loss(scores, labels, reduction="none")


@case(uniform(0.05, 0.95, "n 9", "n 9"))
def binary_cross_entropies(x, target):
    return F.binary_cross_entropy(x, target), F.binary_cross_entropy_with_logits(x * 40 - 20, target)


@case(normal("n 9", "n 9"))
def regression_losses(x, target):
    return F.mse_loss(x, target), F.l1_loss(x, target), F.smooth_l1_loss(x, target), F.huber_loss(x, target, delta=0.5)


@case(normal("n 9", "n 9"))
def kl_divergence(student, teacher):
    return F.kl_div(student.log_softmax(1), teacher.softmax(1), reduction="batchmean")


@case(pairs_and_signs)
def margin_losses(a, b, signs):
    return F.cosine_embedding_loss(a, b, signs), F.margin_ranking_loss(a[:, 0], b[:, 0], signs, margin=0.5)
