import copy

import torch

from gda_core.models.optimiser import Adam


def test_it_equals_torch_s_adam_and_leaves_unused_parameters_alone():
    torch.manual_seed(0)
    x, ours = torch.randn(9, 4), torch.nn.ModuleList(torch.nn.Linear(4, 3) for _ in range(2))
    theirs, unused = copy.deepcopy(ours), ours[1].weight.clone()
    optimisers = (
        Adam(ours.parameters(), 0.01, 0.1, (0.5, 0.99)),
        torch.optim.Adam(theirs.parameters(), 0.01, (0.5, 0.99), weight_decay=0.1),
    )
    for network, optimiser in zip((ours, theirs), optimisers, strict=True):
        for _ in range(20):
            optimiser.zero_grad()
            network[0](x).sin().sum().backward()
            optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert torch.equal(ours[1].weight, unused)


def test_given_gradients_move_the_weights_as_torch_s_adam_does():
    torch.manual_seed(0)
    ours = torch.nn.Linear(4, 3)
    theirs = copy.deepcopy(ours)
    adam = Adam(ours.parameters(), 0.01, 0.1)
    reference = torch.optim.Adam(theirs.parameters(), 0.01, weight_decay=0.1)
    for _ in range(20):
        for parameter in theirs.parameters():
            parameter.grad = torch.randn_like(parameter)
        with torch.no_grad():
            adam.apply([parameter.grad for parameter in theirs.parameters()])
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
