"""The checks that a run of NUTS must pass, and its verdict in plain words."""

HIGHEST_R_HAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
HIGHEST_DIVERGENT_SHARE = 0.001


def faults(diagnostics: dict[str, float]) -> list[str]:
    found = []
    if not diagnostics["r_hat"] <= HIGHEST_R_HAT:
        found.append(f"its independent runs disagree (R-hat {diagnostics['r_hat']:.3f}, limit {HIGHEST_R_HAT})")
    if not diagnostics["effective_draws"] >= FEWEST_EFFECTIVE_DRAWS:
        found.append(
            f"it made too few effective draws ({diagnostics['effective_draws']:.0f}, needs {FEWEST_EFFECTIVE_DRAWS})"
        )
    if diagnostics["divergences"] > HIGHEST_DIVERGENT_SHARE * diagnostics["draws"]:
        found.append(f"{diagnostics['divergences']:.0f} of its {diagnostics['draws']:,.0f} steps went astray")
    return found


def verdict(diagnostics: dict[str, float]) -> str:
    if found := faults(diagnostics):
        return f"PyMC did not converge, so its result is not shown: {'; '.join(found)}. Try the Leroux model."
    return (
        f"PyMC converged: its independent runs agree (R-hat {diagnostics['r_hat']:.3f}), with at least "
        f"{diagnostics['effective_draws']:,.0f} effective draws of every coefficient and variance and "
        f"{diagnostics['divergences']:.0f} divergences in {diagnostics['draws']:,.0f} draws."
    )
