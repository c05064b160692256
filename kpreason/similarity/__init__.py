"""What makes individuals alike: views of the graph, kernels, and nearest neighbours."""
