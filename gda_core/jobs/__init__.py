"""Work in the background: workers, their queue, cached studies and sweeps."""
