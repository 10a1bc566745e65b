"""The name under which dora-rs shares CUDA buffers. Importing it says that dora-c does not."""

raise ImportError(
    "dora.cuda shares CUDA buffers in dora-rs, which dora-c does not do; "
    "send tensor.cpu().numpy() instead",
    name=__name__,
)
