"""The releases whose verifier has each rule. One that is not here is in all of them."""

from mirparse.targets.releases import since, until

RULES: dict[str, range] = {
    "no live-in is $noreg": since(12),
    "a live-in is live out": since(12),
    "a scalar shuffles as a vector of one": until(21),
    "!range fits the load": since(21),
}
