"""The largest τ that each learner bears against the decoy, over that against noise and rounding."""

import sys

import sqgame

LEARNERS = ["propagation", "rescaled"]
RIVALS = ["noise[kind=corners]", "decoy[kind=shift]", "decoy[kind=tilt]", "decoy[kind=ripple]"]
EPS = {"circle": 0.01, "sphere": 0.05}


def largest_taus(shape, adversaries, seeds):
    found = sqgame.frontier(
        shape, learners=LEARNERS, adversaries=adversaries, eps=EPS[shape], seeds=seeds
    )
    return {point["learner"]: point["tau"] for point in found.as_dict()["points"]}


def main(seeds=3):
    for shape, eps in EPS.items():
        allowed = largest_taus(shape, ["noise", "rounding"], seeds)
        print(f"{shape}, ε = {eps} (target: a ratio below 1 for a decoy)")
        for rival in RIVALS:
            for learner, tau in largest_taus(shape, [rival], seeds).items():
                ratio = tau / allowed[learner]
                print(f"  {learner} against {rival}: τ = {tau:.2e}, ratio {ratio:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
