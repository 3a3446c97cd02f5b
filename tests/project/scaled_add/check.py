"""A sample project with a CUDA extension. Run it on a GPU once the wizard has set it up."""

import torch

x, y = torch.randint(-1000, 1000, (2, 10_000_019)).float()  # whole numbers, so it must be exact

import scaled_add

result = scaled_add.run(3.0, x.cuda(), y.cuda()).cpu()
assert torch.equal(result, 3 * x + y)
print(f"{len(result)} values are right on the {torch.cuda.get_device_name()}")
