"""The largest τ that each learner bears against the decoy, over that against noise and rounding."""

import sys

import sqgame

LEARNERS = ["propagation", "rescaled"]
RIVALS = ["noise[kind=corners]", "decoy[kind=shift]", "decoy[kind=tilt]", "decoy[kind=ripple]"]


def largest_taus(adversaries, seeds):
    found = sqgame.frontier(
        "circle", learners=LEARNERS, adversaries=adversaries, eps=0.01, seeds=seeds
    )
    return {point["learner"]: point["tau"] for point in found.as_dict()["points"]}


def main(seeds=3):
    allowed = largest_taus(["noise", "rounding"], seeds)
    print("circle, ε = 0.01 (target: a ratio below 1 for a decoy)")
    for rival in RIVALS:
        for learner, tau in largest_taus([rival], seeds).items():
            print(f"{learner} against {rival}: τ = {tau:.2e}, ratio {tau / allowed[learner]:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
