"""The passes of SB3's `MlpPolicy`, with a softmax over the legal actions alone."""

import sys
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from torch import nn

from fox_agents.trained.agent import check_outputs
from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.network import Activation
from fox_envs.arrays import Floats, Ints, Masks
from fox_train.sb3.layers import DenseLayers, LegalLayer, ThinLayer
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.legal_scores import as_array
from fox_train.sb3.legal_softmax import Softmax
from fox_train.sb3.optimisers import is_viewable
from fox_train.sb3.passes import Passes

ACTIVATIONS: dict[Activation, type[nn.Module]] = {"relu": nn.ReLU, "tanh": nn.Tanh}


class _ActorCritic(Passes):
    def act(self, observations: Any, masks: Masks, luck: Floats) -> tuple[Ints, Floats, Floats]:
        legal = LegalActions(masks)
        scores, values = self._outputs(observations, legal)
        softmax = Softmax(legal, scores)
        places = softmax.draw(luck)
        return legal.actions[places].astype(np.int64), values[:, None], softmax.log_chances[places]

    def forward(self, buffer: LeanBuffer, rows: Ints) -> tuple[Floats, Floats, Floats]:
        legal = LegalActions(buffer.take("action_masks", rows))
        scores, values = self._outputs(buffer.take("observations", rows), legal)
        self._softmax = Softmax(legal, scores)
        self._taken = legal.places_of(buffer.take("actions", rows))
        return values, self._softmax.log_chances[self._taken], self._softmax.entropy

    def backward(self, by_value: Floats, by_log_prob: Floats, by_entropy: Floats) -> None:
        self._pass_back(self._softmax.pass_back(self._taken, by_log_prob, by_entropy), by_value)

    @abstractmethod
    def _outputs(self, observations: Any, legal: LegalActions) -> tuple[Floats, Floats]:
        """The legal actions' logits, and each row's value."""

    @abstractmethod
    def _pass_back(self, by_score: Floats, by_value: Floats) -> None: ...


class NumpyPasses(_ActorCritic):
    """For linear layers and one of `ACTIVATIONS`, on the CPU."""

    def __init__(self, policy: Any, activation: Activation) -> None:
        super().__init__(policy)
        self._actor = DenseLayers([*policy.mlp_extractor.policy_net][::2], activation)
        self._critic = DenseLayers([*policy.mlp_extractor.value_net][::2], activation)
        self._scores, self._value = LegalLayer(policy.action_net), ThinLayer(policy.value_net)

    def values(self, observations: Any, masks: Masks | None = None) -> Floats:
        inputs = np.ascontiguousarray(observations, np.float32)
        return self._value.forward(self._critic.forward(inputs)).ravel()

    def _outputs(self, observations: Any, legal: LegalActions) -> tuple[Floats, Floats]:
        inputs = np.ascontiguousarray(observations, np.float32)
        return self._scores.forward(self._actor.forward(inputs), legal), self.values(inputs)

    def _pass_back(self, by_score: Floats, by_value: Floats) -> None:
        self._critic.backward(self._value.backward(by_value))
        self._actor.backward(self._scores.backward(by_score))


class TorchPasses(_ActorCritic):
    """By autograd, for any other layers and devices."""

    # Batch normalisation must see a minibatch whole.
    rows_at_once = sys.maxsize

    def values(self, observations: Any, masks: Masks | None = None) -> Floats:
        seen = torch.as_tensor(observations, device=self.policy.device)
        values: Floats = as_array(self.policy.predict_values(seen)).ravel()
        return values

    def _outputs(self, observations: Any, legal: LegalActions) -> tuple[Floats, Floats]:
        policy, hidden = self.policy, self.policy.mlp_extractor
        features = policy.extract_features(torch.as_tensor(observations, device=policy.device))
        if policy.share_features_extractor:
            for_actor, for_critic = hidden(features)
        else:
            for_actor = hidden.forward_actor(features[0])
            for_critic = hidden.forward_critic(features[1])
        rows = np.repeat(np.arange(legal.rows), np.diff(legal.starts).astype(np.int64))
        listed = torch.as_tensor(np.stack([rows, legal.actions[:-1]]), device=policy.device)
        logits = policy.action_net(for_actor)[listed[0], listed[1]]
        self._ends = logits, policy.value_net(for_critic).ravel()
        scores, values = map(as_array, self._ends)
        check_outputs(scores)
        check_outputs(values)
        return scores, values

    def _pass_back(self, by_score: Floats, by_value: Floats) -> None:
        pairs = zip(self._ends, (by_score, by_value), strict=True)
        ends = [(end * torch.as_tensor(slopes, device=end.device)).sum() for end, slopes in pairs]
        (ends[0] + ends[1]).backward()


def mlp_passes(policy: Any) -> Passes:
    activation = _plain_activation(policy)
    return TorchPasses(policy) if activation is None else NumpyPasses(policy, activation)


def _plain_activation(policy: Any) -> Activation | None:
    """None unless the policy is linear layers with one known activation, and as SB3 built it."""
    extractors = {type(policy.pi_features_extractor), type(policy.vf_features_extractor)}
    is_flat = extractors == {FlattenExtractor} and len(policy.observation_space.shape) == 1
    if not is_flat or type(policy.mlp_extractor) is not MlpExtractor:
        return None
    nets = policy.mlp_extractor.policy_net, policy.mlp_extractor.value_net
    if any(type(net) is not nn.Sequential or len(net) % 2 for net in nets):
        return None
    hidden = [*nets[0], *nets[1]]
    linears = [*hidden[::2], policy.action_net, policy.value_net]
    is_plain = (
        all(type(each) is nn.Linear and each.bias is not None for each in linears)
        and [each.out_features for each in linears[-2:]] == [policy.action_space.n, 1]
        and all(map(is_viewable, policy.parameters()))
    )
    kinds = set(map(type, hidden[1::2]))
    return next((name for name, kind in ACTIVATIONS.items() if is_plain and kinds <= {kind}), None)
