"""From traces to a trajectory: the cell graph, scattering and states. Plain functions on arrays."""
