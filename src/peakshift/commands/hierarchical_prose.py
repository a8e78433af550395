"""A hierarchical fit in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from peakshift.experiment.prose import describe_design, listing
from peakshift.inference.hierarchical import convergence
from peakshift.inference.hierarchical.comparison import is_clear
from peakshift.inference.hierarchical.sampler import CHAINS
from peakshift.inference.hierarchical.study import Study
from peakshift.inference.hierarchical.summaries import Parameters

if TYPE_CHECKING:
    from peakshift.commands.hierarchical_result import HierarchicalFit

FEW_SUBJECTS = 5
MISFIT = 0.2
"""The share of means outside their 95% predictive ranges that is called a misfit."""
MOST_TOLD = 4
REFERENCES = (
    "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using leave-one-out"
    " cross-validation and WAIC. Statistics and Computing, 27, 1413–1432.",
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). Rank-normalization, folding,"
    " and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis, 16, 667–718.",
    "Silva, L. A., & Zanella, G. (2024). Robust leave-one-out cross-validation for high-dimensional Bayesian"
    " models. Journal of the American Statistical Association, 119, 2369–2381.",
)


def likelihood(study: Study) -> str:
    measurement = study.measurement
    why = f", since {measurement.reason}; `likelihood` under [hierarchical] changes it" * bool(measurement.reason)
    return f"The likelihood is {measurement.description}{why}."


def _outside(predictions: pd.DataFrame) -> pd.Series:
    return (predictions["observed"] < predictions["low"]) | (predictions["observed"] > predictions["high"])


def priors_alone(predictions: pd.DataFrame) -> list[str]:
    missed = _outside(predictions).groupby(predictions["model"], sort=False).mean()
    narrow = list(missed.index[missed > MISFIT])
    return [
        "Nothing was fitted: these are the priors, and the figure's bands hold 95% of the group means that they"
        " predict. Change them under [hierarchical.priors].",
        *([f"Many observed means lie outside the band for {listing(narrow)}."] if narrow else []),
    ]


def _ranking(ranked: pd.DataFrame) -> str:
    best = ranked.iloc[0]
    fit = f"elpd {best['elpd']:.1f}, SE {best['elpd_se']:.1f}; R² of the group means {best['r2']:z.2f}"
    if len(ranked) == 1:
        return f"{best['model']} converged ({fit})."
    close = list(ranked.loc[~is_clear(ranked["elpd_difference"], ranked["difference_se"]), "model"])
    if len(close) > 1:
        return f"{best['model']} predicts best ({fit}), but these data cannot tell {listing(close)} apart."
    second = ranked.iloc[1]
    lead = f"{-second['elpd_difference']:.1f} (SE {second['difference_se']:.1f})"
    return f"{best['model']} predicts best ({fit}), ahead of {second['model']} by {lead}."


def _rules(table: pd.DataFrame) -> str:
    winners = table.loc[table["verdict"] == "best", "model"].value_counts()
    total = table["subject"].nunique()
    if winners.empty:
        return f"No model is clearly best for any one of the {total} subjects."
    counts = listing([f"{model} for {count}" for model, count in winners.items()])
    return f"One model is clearly best for {winners.sum()} of the {total} subjects: {counts}."


def _credible(table: pd.DataFrame, names: pd.Series, what: str) -> str:
    clear = table[(table["low"] > 0) | (table["high"] < 0)]
    told = [f"{names[row.Index]}, {row.estimate:.3g} [{row.low:.3g}, {row.high:.3g}]" for row in clear.itertuples()]
    listed = f": {'; '.join(told[:MOST_TOLD])}" + "; and others" * (len(told) > MOST_TOLD)
    return f"The 95% HDI excludes 0 for {len(told) or 'none'} of {len(table)} {what}{listed * bool(told)}."


def findings(result: HierarchicalFit) -> list[str]:
    ranked = result.comparison[result.comparison["converged"]]
    if ranked.empty:
        return []
    best = ranked["model"].iloc[0]
    sentences = [_ranking(ranked), *([_rules(result.subject_comparison)] if len(ranked) > 1 else [])]
    differences, effects = (table[table["model"] == best] for table in (result.differences, result.effects))
    if len(differences):
        told = differences[(differences["kind"] == "parameter") | (differences["quantity"] == "peak_shift")]
        if len(told):
            names = told["quantity"] + " (" + told["contrast"] + ")"
            kinds = told["kind"].map({"parameter": "parameters", "measure": "peak shift"}).unique()
            sentences.append(_credible(told, names, f"differences in {best}'s {listing(list(kinds))}"))
    if len(effects):
        names = effects["term"] + " on " + (effects["scale"] + " ").replace("linear ", "") + effects["parameter"]
        if len(result.study.groups) > 1:
            names += ", in " + effects["group"]
        sentences.append(_credible(effects, names, f"effects under {best}"))
    missed = _outside(result.predictions[result.predictions["model"] == best])
    if missed.mean() > MISFIT:
        sentences.append(
            f"{best} misfits: {missed.sum()} of the {len(missed)} group means lie outside its 95% predictive range."
        )
    return sentences


def _slowest(result: HierarchicalFit, model: str) -> str:
    group, subject = (
        table[table["model"] == model].nsmallest(1, "ess").iloc[0] for table in (result.estimates, result.subjects)
    )
    return f"{group['parameter']}, and subject {subject['subject']}'s {subject['parameter']}"


def cautions(result: HierarchicalFit) -> list[str]:
    table, study = result.comparison, result.study
    sentences = [
        f"{row.model} did NOT converge in {result.budget:g} seconds (R-hat {row.max_rhat:.2f}, effective sample"
        f" size {row.min_ess:.0f}; slowest: {_slowest(result, row.model)}). It is not ranked, and its estimates"
        " are not to be reported. Raise --budget; or fix a parameter that the data cannot tell from another."
        for row in table[~table["converged"]].itertuples()
    ]
    if doubtful := [f"{row.model} ({row.doubtful})" for row in table[table["doubtful"].fillna(0) > 0].itertuples()]:
        sentences.append(
            f"Some responses are so surprising that their leave-one-out density is rough: {listing(doubtful)}."
        )
    sizes = study.subjects["group"].value_counts(sort=False)
    if small := list(sizes.index[sizes < FEW_SUBJECTS]):
        sentences.append(
            f"With fewer than {FEW_SUBJECTS} subjects, the spreads rest largely on their priors in: {listing(small)}."
        )
    if resumed := [label for label, fit in result.fits.items() if fit.resumed]:
        sentences.append(f"Taken from an interrupted run: {listing(resumed)}.")
    return sentences


def floors(models: Mapping[str, Parameters]) -> list[str]:
    floored = [f"{label}'s {name}" for label, parameters in models.items() for name in parameters.floored()]
    if not floored:
        return []
    return [
        "A group's typical value may be narrower than the receptors resolve, and is cut off there:"
        f" {listing(floored)}. Give [senses] more `receptors`, or a cochlea a greater `density`."
    ]


def methods(result: HierarchicalFit) -> str:
    problem, study = result.problem, result.study
    training = (
        "Each subject's own sequence of stimuli and outcomes was replayed, with learning on every trial."
        if problem.histories
        else describe_design(problem.experiment)
    )
    free = "; ".join(
        f"{label}: {', '.join(each.name for each in fit.joint.unknowns)}" for label, fit in result.fits.items()
    )
    depends = "".join(f" {name} depended on {listing(columns)}." for name, columns in study.effects.items() if columns)
    failed = [label for label, fit in result.fits.items() if not fit.converged]
    unmet = f" This was not reached for {listing(failed)}, which we did not compare." if failed else ""
    tested = [name for name in ("differences", "effects") if len(getattr(result, name))]
    widening = f" We widened {' and '.join(tested)} to sandwich standard errors where those were larger."
    ess = study.spec.ess
    return (
        f"We fitted {listing(list(result.fits))} to {len(study.rows):,} responses of {len(study.subjects):,}"
        f" subjects as hierarchical Bayesian models with peakshift, following Ghirlanda (2002). {training}"
        " The level of responding was an offset plus a positive gain times the model's response"
        f"{', habituating exponentially over trials' * study.spec.habituation}, and the likelihood was"
        f" {study.measurement.description}. The free parameters were: {free}. Subjects' values were normal on"
        " a log, logit or linear scale, with a mean and SD for each group, whose priors were normal and gamma"
        f" (priors.csv).{depends} {CHAINS} chains ran until every group-level parameter had R-hat ≤"
        f" {convergence.GROUP_RHAT} and bulk and tail effective sample sizes ≥ {ess}, and every subject's"
        f" parameter had R-hat ≤ {convergence.SUBJECT_RHAT} and an effective sample size ≥"
        f" {convergence.SUBJECT_SHARE * ess:.0f} (Vehtari et al., 2021).{unmet} Predictive density was"
        " estimated by PSIS-LOO (Vehtari et al., 2017), and by mixture importance sampling (Silva & Zanella,"
        " 2024) for responses where that failed; standard errors allow for clustering by subject."
        f" We report posterior medians and 95% highest-density intervals.{widening * bool(tested)}"
    )
