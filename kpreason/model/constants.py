"""Every number that the predictor takes on trust, each with its reason. docs/method.md says where each comes in."""

# Families
OVERLAP = 0.15
"""The share of members with two classes, or of a class outside its container, that wrong types can explain."""
ENOUGH = 10
"""Examples that sampling leaves every class: about where a class's own score settles."""
LEAST_EXAMPLES = 2
"""Leaving one out must leave one in."""

MOST_CLASSES, SHARD = 400, 100
"""A family of more classes is cut into shards of so many: scoring all of them for everybody is quadratic."""

# Features
BORROWED, BORROWED_IN_ALL = 128, 500_000
"""Links of its neighbours that lend one individual features, and all individuals. Hubs say little and cost much."""
QUANTILES = (2, 4, 8, 16, 32)
"""Numbers are cut into this many parts, so that a threshold is missed by a sixty-fourth of the values at most."""
MOST_CHARACTERS = 2000
"""Of one literal. An abstract fits; the rest of a longer text adds cost and no new topic."""
RARITY = 0.3
"""The power of the inverse document frequency. At 1, rare features drown the common ones that tell roles apart."""
RESTART, DIFFUSION_STEPS = 0.15, 4
"""Of the diffusion: the usual restart of personalised PageRank. Further steps change little."""
DIFFUSION_RANK = 64
"""Directions kept of the diffused features: more than a family has communities, and few enough to shed noise."""
SHARPENING = 0.25
"""Each of them is scaled by this power of its energy: with few labels, only the broad communities can be learned."""
DIFFUSED_NODES = 30_000
"""The diffusion reaches out from a family's individuals until it has about this many nodes."""
EXPECTED_IF_ALIKE = 5
"""A feature that this many candidates should have, and none does, belongs to the examples' source: e^−5 is under 1%."""

SAME_WORD = 0.4
"""The cosine of letter triples from which two words match: "temp" and "temperature" have 0.45."""
POOLED_UP_TO = 10_000
"""Individuals up to which it is cheaper to describe them all once than each family's anew."""

# The Gaussian process
EXACT_UP_TO = 3000
"""Examples that one factorisation takes in under half of a second. Past it, the linear model is faster."""
PILOT_EACH, PILOT_ACCURACY = 200, 0.99
"""If this many examples of each class are this accurate, more would only cost time."""
WEIGHING_SAMPLE = 400
"""Examples on which the weights of the evidence are learned, at a cost cubic in their number."""
WEIGHING_STEPS = 12
"""Of L-BFGS. The likelihood is flat by then."""
GROUP_SPREAD = 1.5
"""The prior deviation of the log weight of a kind of evidence: it may be 20 times as telling as expected."""
PROPERTY_SPREAD = {50: 2.0, WEIGHING_SAMPLE: 1.0}
"""That of a property, by the number of examples. Many single one out by themselves; with few, only its weight can."""
EXPECTED_NOISE, EXPECTED_BEND = 0.3, 0.1
"""Prior centres, against a signal of 1: a ridge of the usual size, and a nearly linear kernel."""

LEAST_NOISE = 0.15
"""With less, a model that fits its examples perfectly bends to reach each, and a single neighbour can overturn it."""

# The linear model
MOST_EXAMPLES = 50_000
"""Past this, accuracy grows by tenths of a point and the cost linearly."""
COST = 0.7
"""Of the hinge loss, for rows of unit length."""
HELD_OUT = 2000
"""Examples that are enough to calibrate on: the error of a share among them is about one point."""
FOLDS = 5
"""For methods with no closed form for leaving one out."""

# Confidence
SHORTLIST = 16
"""Classes of a family that are weighed for one individual. All others together are one more option."""
SCORE_SPREAD = 1.5
"""Prior deviation of the log of a score's weight, the scores having unit deviation."""
SCEPTICISM = 6
"""Prior odds that scores are useless. A few labels can agree with anything by chance."""
PROVEN = 0.5
"""The skill from which scores count as proven: they are more likely useful than not."""
NOISE_PRIOR = 20
"""Wrong or missing labels are expected to be one in this many, with the weight of so many examples."""
OWN_ERRORS = 0.01
"""Labels that nothing explains are the model's own errors up to this share, and wrong labels beyond it."""
NEARNESS, LONE_VOTE = 3, 0.1
"""A look-alike's vote is this power of its likeness: an eighth at half that of the nearest. A tenth is next to none."""
TEMPERATURES = 5
"""Quantiles of the temperature's posterior that are averaged over."""
NAME_UNIT, NAME_PRIOR = 4.0, 0.3
"""A full match of names is like four deviations of a score, and is expected to weigh less than examples do."""
NAMELESS = 6.0
"""The expected log-odds that no name fits: until examples show that names tell, they do not."""
WITNESSES = 5
"""Classes with examples at which names get half their trust: one naming habit may well be shared by a few."""
SHIFT_STEPS, SHIFT_DOUBT = 12, 5
"""Of the EM for class shares. With so many examples a class, half of its result only fits the model's own errors."""
SHIFT_NOISE = 0.3
"""The variance of a share of probabilities, against that of a share of counts."""
AUDIT_SPREAD = 0.3
"""The scale of the log-odds by which confidences are expected to be off: seven points at a confidence of a half."""
LEAST = 0.002
"""Lower confidences are not carried along: they are published in thousandths."""
LEAST_PARENT = 0.02
"""Below this confidence in a class, its subclasses are not asked about."""

# Coverage. Priors are (mean, deviation, lowest, highest), in log-odds for each deviation of a sign.
FIT_SIGN = 1.5, 1.0, 0.0, 6.0
"""Without other evidence, a score three deviations below those of members makes a toss-up."""
DRIFT_FROM = 5 * WEIGHING_SAMPLE
"""Examples from which drift is a sign. Fewer look more alike than new members: the weights were fitted to them."""
DRIFT_UNIT = 10
"""Mean cosines differ by hundredths where scores differ by tenths."""
SURPLUS_SIGN = 0.3, 1.0, 0.0, 6.0
"""A surplus counts for little until the candidates show that it matters."""
NOVELTY = -5.0, 1.0, -12.0, -2.5
"""Whoever is just like the examples is seldom another kind. No data could show that, so it is bounded."""
NOVELTY_WITH_DRIFT = -5.0, 1.0, -12.0, -1.5
"""A sign that is weak for each and sound for all needs more room."""
CAUSE = 0.0, 3.0, -20.0, 20.0
"""Size and source may explain entirely who is untyped."""
CLASS_RATIO = 0.0, 1.0, -20.0, 20.0
"""What is left of a class's ratio of candidates to examples after the correction for class shares."""
TOLL = 0.005
"""Nats that each candidate must gain to be called uncovered. In a large graph, any slight bias is significant."""
STRANGER = 0.4
"""Whoever was given a class that no example has was looked at, and more likely than not is just that."""
LEAST_COVERED = 0.02
"""The signs may mislead, so the best class stays in view of whoever lowers the threshold."""
LEAST_DEVIATION = 0.12
"""Of a sign. Where all examples are alike, the least difference would otherwise be endless deviations."""
DISGUISED = 0.05
"""The share of a crowd of another kind that shows no sign of it, and so casts doubt on the members beside it."""
LEAST_MEMBERS = 3
"""Of a kind that has no class. Two may be alike by chance."""
RULE_OF_THREE = 3
"""What none of n examples has, as many as 3 / n of their class may still have."""
RARE_TRAIT, CHANCE_SURPLUS = 0.005, 0.3
"""What fewer than this share of a class have makes no kind, and neither does being a third commoner."""

# Propagation
PRIOR_MEAN, PRIOR_DEVIATION = -2.0, 2.0
"""Of the log weight of a relation: most relations say little about the class, and a few say much."""
TYPICAL_DEGREE = 4.0
"""What the links of an example weigh in all. It only fixes the units of ε and μ."""
NEIGHBOURS = (10, 5, 25)
"""Values of k to try, the usual one first."""
TUNED_UP_TO = 20_000
"""Individuals up to which the paper's methods try several values of their parameters."""

CELLS = 1 << 22
"""Of a dense block of work: 16 MB, which keeps memory flat and the products fast."""
