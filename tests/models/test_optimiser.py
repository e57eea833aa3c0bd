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
