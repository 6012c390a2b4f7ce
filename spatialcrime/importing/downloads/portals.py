"""A police portal's incident feed -> a file. It speaks Socrata, ArcGIS and CARTO."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

from spatialcrime.errors import DownloadError, InputError
from spatialcrime.importing.downloads import web
from spatialcrime.importing.downloads.recipes import recipes
from spatialcrime.importing.incidents.columns import date_columns
from spatialcrime.importing.tables.sheet import as_sheet
from spatialcrime.sharing import sharing

PAGE_ROWS, MOST_ROWS = 50_000, 10_000_000
_ARCGIS_FILTERS = ("geometry", "geometrytype", "insr", "spatialrel", "distance", "units", "time", "objectids")
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Feed:
    url: str
    date: str | None = None
    """The column to filter on. By default, the one that the import would take."""
    columns: Sequence[str] = ()
    """By default, all."""
    where: str = ""
    """In the service's own SQL."""
    layers: str = ""
    """For an ArcGIS service with a layer per year: its name, with {year}."""
    table: str = ""
    """For CARTO."""


class _ShiftedError(DownloadError):
    """Rows were added or deleted between two pages, so some would be repeated or lost."""


def download(feed: Feed, since: date, folder: Path, report: web.StatusCallback) -> Path:
    """A file of everything since that day, checked against the service's own count."""
    address = urlsplit(feed.url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InputError(f'"{feed.url}" is not a web address. It starts with https://.')
    service = _carto if feed.table else _arcgis if re.search("(?i)/(Feature|Map)Server", address.path) else _socrata

    def fetch() -> list[pd.DataFrame]:
        frames, count = [], 0
        for rows, total in service(feed, since):
            if total > MOST_ROWS:
                raise InputError(f"The feed has {total:,} rows since {since}; the limit is {MOST_ROWS:,}. Start later.")
            frames.append(_as_text(rows))
            report(f"Downloading incidents from {address.hostname}: {(count := count + len(rows)):,} rows")
        return frames

    try:
        frames = fetch()
    except _ShiftedError:
        frames = fetch()
    if not frames:
        raise DownloadError(f"The feed at {address.hostname} has no incidents since {since}.")
    path = folder / f"{re.sub(r'[^a-z0-9.]', '-', address.hostname)} on {date.today()}.parquet"
    pd.concat(frames, ignore_index=True).to_parquet(path)
    return path


def _as_text(rows: Rows) -> pd.DataFrame:
    """Services leave out blank fields. Socrata's own fields start with a colon."""
    flat = (
        {
            name: _point_text(value) if isinstance(value, dict) else value
            for name, value in row.items()
            if name[0] != ":"
        }
        for row in rows
    )
    return pd.DataFrame(flat, dtype=object).map(str, na_action="ignore").astype(str)


def _point_text(value: dict[str, Any]) -> str | None:
    """Socrata's Point is GeoJSON, and its older Location has a latitude and longitude, or only an address."""
    place = value.get("coordinates") or [value.get("longitude"), value.get("latitude")]
    return "POINT ({} {})".format(*place) if len(place) > 1 and None not in place else None


def _pasted(feed: Feed) -> dict[str, str]:
    """The parameters in the feed's address."""
    return dict(parse_qsl(urlsplit(feed.url).query))


def _paged(host: str, count: Callable[[], int], page: Callable[[int, Rows], Rows]) -> Iterator[tuple[Rows, int]]:
    """`page` takes the rows received so far and the last page. A short page is not the end: only an empty one is."""
    expected, received = count(), 0
    rows: Rows = []
    while fresh := page(received, rows):
        if fresh == rows:
            raise DownloadError(f"{urlsplit(host).hostname} keeps sending the same rows, so the download was stopped.")
        rows, received = fresh, received + len(fresh)
        yield rows, max(expected, received)
    # A live feed can grow or shrink while it is read.
    if received < expected and received < count():
        raise DownloadError(f"{urlsplit(host).hostname} sent {received:,} of {expected:,} rows. Try again later.")


def _condition(feed: Feed, sample: Callable[[], Rows], since: str) -> str:
    """`since` is the day, in the service's spelling."""
    if not (column := feed.date):
        rows = sample()
        column = next(iter(date_columns(as_sheet(feed.url, _as_text(rows)), None, False)), None) if rows else None
    if not column or not re.fullmatch(r"\w+", column):
        raise InputError(f"The feed at {feed.url} has no date column that is recognized. Name it.", "date")
    pasted = [value for name, value in _pasted(feed).items() if name.lower() in ("where", "$where")]
    return " AND ".join(f"({part})" for part in (f"{column} >= {since}", feed.where, *pasted) if part)


def _field(reply: Any, *path: str | int | slice) -> Any:
    try:
        for step in path:
            reply = reply[step]
    except (KeyError, IndexError, TypeError) as error:
        raise DownloadError("The portal's reply is not in the form of a Socrata, ArcGIS or CARTO feed.") from error
    return reply


def _socrata(feed: Feed, since: date) -> Iterator[tuple[Rows, int]]:
    address = urlsplit(feed.url)
    if not (codes := re.findall(r"/([a-z0-9]{4}-[a-z0-9]{4})(?=$|[/.])", address.path)):
        raise InputError(
            f'"{feed.url}" is not a feed. A Socrata address has a code like ijzp-q8t2, and an ArcGIS one ends like '
            "FeatureServer/0."
        )
    url, token = f"{address.scheme}://{address.netloc}/resource/{codes[-1]}.json", _token_for(feed)
    pasted = _pasted(feed)
    if pasted.keys() & {"$query", "query", "$group", "$having"} or "/explore/query/" in address.path:
        raise InputError(
            "That address holds a whole query. Give the dataset’s own, with any filter as ?$where=.", "feed"
        )
    # In the API's addresses, any other name filters on a column.
    is_api, seen = address.path.startswith("/resource/"), set[str]()
    filters = {n: v for n, v in pasted.items() if n == "$q" or (is_api and n[0] != "$" and n.lower() != "where")}

    def ask(**options: object) -> Any:
        parameters = filters | {f"${name}": value for name, value in options.items() if value}
        return _field(web.ask_json(url, parameters, {"X-App-Token": token} if token else None), slice(None))

    def page(received: int, last: Rows) -> Rows:
        """Each page starts on the last row of the one before, which shows that no row has moved meanwhile."""
        columns, overlap = ",".join([":id", *feed.columns]) if feed.columns else ":*,*", len(last[-1:])
        rows = ask(select=columns, where=where, order=":id", limit=PAGE_ROWS, offset=received - overlap)
        ids = [_field(row, ":id") for row in rows]
        seen.update(ids)
        if ids[:overlap] != [row[":id"] for row in last[-1:]] or len(seen) != received + len(rows) - overlap:
            raise _ShiftedError(f"The rows at {address.hostname} keep changing as they are read. Try again later.")
        return rows[overlap:]

    where = _condition(feed, lambda: ask(limit=100), f"'{since}T00:00:00'")
    return _paged(url, lambda: int(_field(ask(select="count(*) AS n", where=where), 0, "n")), page)


def _token_for(feed: Feed) -> str | None:
    """A shared server's token is not for whichever host a visitor names."""
    known = {urlsplit(recipe.feed["url"]).hostname for recipe in recipes().values() if recipe.feed}
    if (shared := sharing()) and urlsplit(feed.url).hostname not in known | shared.trusted_hosts:
        return None
    return os.environ.get("SOCRATA_APP_TOKEN")


def _arcgis(feed: Feed, since: date) -> Iterator[tuple[Rows, int]]:
    service, layer = re.split(r"(?i)(?<=FeatureServer)|(?<=MapServer)", feed.url.partition("?")[0], maxsplit=1)
    if given := re.match(r"/(\d+)", layer):
        numbers = [given[1]]
    else:
        layers = {entry["name"]: entry["id"] for entry in _field(web.ask_json(service, {"f": "json"}), "layers")}
        names = [feed.layers.replace("{year}", str(year)) for year in range(since.year, date.today().year + 1)]
        numbers = [layers[name] for name in names if name in layers] if feed.layers else list(layers.values())
        if not numbers or (len(numbers) > 1 and not feed.layers):
            listing = "; ".join(f"/{number} for {name}" for name, number in layers.items())
            raise InputError(f"Which layer of that service holds the incidents? End its address with: {listing}.")
    for number in numbers:
        yield from _arcgis_layer(feed, f"{service}/{number}", since)


def _arcgis_layer(feed: Feed, url: str, since: date) -> Iterator[tuple[Rows, int]]:
    """Pages follow the object id, which works whether or not the server can skip rows."""
    about = web.ask_json(url, {"f": "json"})
    keys = [field["name"] for field in _field(about, "fields") if field.get("type") == "esriFieldTypeOID"]
    key = about.get("objectIdField") or _field(keys, 0)
    fields = ",".join(dict.fromkeys([key, *feed.columns])) if feed.columns else "*"
    filters = {name: value for name, value in _pasted(feed).items() if name.lower() in _ARCGIS_FILTERS}

    def ask(where: str, **options: object) -> Any:
        return web.ask_json(f"{url}/query", {**filters, "where": where, "f": "json", **options})

    def rows(where: str) -> Rows:
        features = _field(
            ask(where, outFields=fields, outSR=4326, returnGeometry="true", orderByFields=key), "features"
        )
        points = ({axis: (feature.get("geometry") or {}).get(axis) for axis in "xy"} for feature in features)
        return [
            {f"geo_{a}": v for a, v in point.items()} | f["attributes"]
            for f, point in zip(features, points, strict=True)
        ]

    def page(_: int, last: Rows) -> Rows:
        return rows(where + (f" AND {key} > {max(int(row[key]) for row in last)}" if last else ""))

    where = _condition(feed, lambda: rows("1=1"), f"TIMESTAMP '{since} 00:00:00'")
    return _paged(url, lambda: int(_field(ask(where, returnCountOnly="true"), "count")), page)


def _carto(feed: Feed, since: date) -> Iterator[tuple[Rows, int]]:
    def select(columns: str, rest: str) -> Rows:
        return _field(web.ask_json(feed.url, {"q": f"SELECT {columns} FROM {feed.table} {rest}"}), "rows")

    def page(_: int, last: Rows) -> Rows:
        after = f" AND cartodb_id > {int(last[-1]['cartodb_id'])}" if last else ""
        columns = ", ".join(["cartodb_id", *feed.columns]) if feed.columns else "*"
        return select(columns, f"WHERE {where}{after} ORDER BY cartodb_id LIMIT {PAGE_ROWS}")

    where = _condition(feed, lambda: select("*", "LIMIT 100"), f"'{since}'")
    return _paged(feed.url, lambda: int(_field(select("count(*) AS n", f"WHERE {where}"), 0, "n")), page)
