"""The numbers in the predictor that are set by hand, each with its reason. None names a graph or corrects a score."""

# Examples
OVERLAP = 0.15
"""The share of members with two classes, or of a class outside its container, that wrong types can explain."""
FEW = 10
"""About where a mean settles: the examples that sampling leaves a class, and the look-alikes that are consulted."""
CROWD = 3
"""Individuals that make a kind. Two may be alike by chance."""
MOST_EXAMPLES = 40_000
"""Past this, accuracy grows by tenths of a point and the cost linearly."""
SAMPLE = 2500
"""Rows that are enough to measure on, or to learn one class from; and that a kernel matrix can hold."""
FOLDS = 5

# Features
QUANTILES = 32
"""Numbers are cut into so many parts, and into halves, quarters and so on."""
BORROWED = 256
"""Features that an individual takes from its neighbours. Hubs say little and cost much."""
RESTART, HOPS = 0.15, 5
"""Of a diffusion: the usual restart of personalised PageRank, and the steps after which little changes."""
RANK = 96
"""Directions kept of diffused features: more than a graph has communities, and few enough to shed noise."""
MOST_NODES = 100_000
"""A diffusion reaches out from the individuals until it has about so many nodes."""

# Experts
SHORTLIST = 16
"""Classes that are weighed for an individual. Work that is dense in the classes is done for up to twice as many."""
RIDGE = 0.4
"""The noise of a label, for rows of unit length."""
STEPS = 12
"""Of an iterative fit. The ranking of classes has settled by then."""
WEIGHING_SAMPLE = 300
"""Examples on which the weights of properties are learned, at a cost cubic in their number."""
SPREAD = 2.0
"""The prior deviation of a weight, or of its logarithm: most say little, and a few say much."""
TREES, DEPTH, LEARNING_RATE = 48, 4, 0.3
SETTLED = 0.99
"""If the quick experts are right for this share of the examples, the others would only cost time."""

# Confidence
LEAST = 0.004
"""Lower confidences are not carried along."""
AUDIT_SPREAD = 0.5
"""The scale of the log-odds by which a store's confidences are expected to be off: 12 points at a half."""
