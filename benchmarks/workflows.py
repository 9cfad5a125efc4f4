"""A simulated shop, and ``analyze`` on it beside tea-tasting with what its user must do first."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from timing import Case

import abnotes as ab

ROWS = 3_000_000
METRICS = {
    "conversion": ab.Rate("converted"),
    "revenue": ab.Mean("revenue", covariate="before"),
    "click rate": ab.Ratio("clicks", "views"),
    "latency": ab.Mean("latency", higher_is_better=False),
}


def shop(rows: int) -> pd.DataFrame:
    """A simulated shop with two arms of one size, in random order."""
    rng = np.random.default_rng(rows)
    before, views = rng.lognormal(2, 1, rows), rng.poisson(9, rows) + 1
    columns = {
        "variant": pd.Series(["A", "B"]).take(rng.permutation(rows) % 2).array,
        "converted": rng.binomial(1, 0.1, rows),
        "revenue": (before + rng.lognormal(2, 1, rows)).round(2),
        "before": before.round(2),
        "clicks": rng.binomial(views, 0.2),
        "views": views,
        "latency": rng.gamma(9, 30, rows).round(1),
    }
    return pd.DataFrame(columns)


def event_log(rows: int) -> pd.DataFrame:
    """The shop with four rows to a user, who has one of 50 countries and 28 days."""
    rng = np.random.default_rng(rows)
    user = rng.permutation(rows) // 4
    seconds = user // 100 % 21 * 86_400 + rng.integers(7 * 86_400, size=rows)
    return shop(rows).assign(
        user=user,
        variant=pd.Series(["A", "B"]).take(user % 2).array,
        before=user % 977 / 10,
        country=pd.Series([f"country {i}" for i in range(50)]).take(user // 2 % 50).array,
        at=np.datetime64("2026-05-04", "us") + seconds.astype("timedelta64[s]"),
    )


def numbers(report: ab.Report) -> list[float]:
    rate, *means = report.rows
    return [rate.effect, *(x for row in means for x in (row.pvalue, *row.ci))]


def beside_tea_tasting() -> Iterator[Case]:
    import tea_tasting as tt

    experiment = tt.Experiment(
        conversion=tt.Mean("converted"),
        revenue=tt.Mean("revenue", "before"),
        clicks=tt.RatioOfMeans("clicks", "views"),
        latency=tt.Mean("latency"),
    )

    def peer(data: Any) -> list[float]:  # its rate has a t-test, so only that effect is compared
        rate, *means = experiment.analyze(data, control="A").values()
        ends = ((r.pvalue, r.effect_size_ci_lower, r.effect_size_ci_upper) for r in means)
        return [rate.effect_size, *(x for row in ends for x in row)]

    def ours(data: Any, **options: Any) -> ab.Report:
        return ab.analyze(data, control="A", metrics=METRICS, **options)

    def case(
        name: str, data: Any, first: Callable[[Any], Any] = lambda x: x, **options: Any
    ) -> Case:
        return Case(name, lambda: numbers(ours(data, **options)), lambda: peer(first(data)), 1e-6)

    frame = shop(ROWS)
    with TemporaryDirectory() as folder:
        table, file = pl.from_pandas(frame), Path(folder, "shop").with_suffix
        table.write_csv(file(".csv"))
        table.write_csv(file(".txt"), separator=";", decimal_comma=True)
        table.write_parquet(file(".parquet"))
        yield case("csv", file(".csv"), pd.read_csv)
        yield case("csv polars", file(".csv"), pl.read_csv)
        yield case("csv commas", file(".txt"), lambda path: pd.read_csv(path, sep=";", decimal=","))
        yield case("parquet", file(".parquet"), pd.read_parquet)
    yield case("pandas", frame)
    yield case("polars", table)
    yield case("small pandas", shop(4000))

    log = event_log(ROWS)
    steps = dict.fromkeys(frame, "sum") | {
        "variant": "first",
        "before": "first",
        "converted": "max",
    }
    yield case("unit", log, lambda rows: rows.groupby("user").agg(steps), unit="user")

    def segments() -> list[list[float]]:
        return [numbers(part) for part in ours(log, by="country").by["country"].values()]

    yield Case(
        "segments", segments, lambda: [peer(rows) for _, rows in log.groupby("country")], 1e-6
    )

    def printed(**options: Any) -> list[float]:  # which builds and compares any segments' reports
        report = ours(log, **options)
        str(report)
        return numbers(report)

    yield Case("segments own", lambda: printed(by="country"), printed, 1e-6)

    rows = shop(100_000)
    median = tt.Experiment(median=tt.Quantile("latency", 0.5, n_resamples=2000, rng=0))

    def resampled() -> tuple[float, float]:
        result = median.analyze(rows, control="A")["median"]
        return result.effect_size_ci_lower, result.effect_size_ci_upper

    metrics = {"median": ab.Quantile("latency")}
    yield Case(
        "quantile",
        lambda: ab.analyze(rows, control="A", metrics=metrics).rows[0].ci,
        resampled,
        atol=0.5,
    )
