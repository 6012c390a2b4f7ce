"""A local server that behaves as the Census, LODES, Socrata, ArcGIS and CARTO are documented to, faults included.

Its state is Alabama, whose one county is the test town. The place Springfield is the town's southern five rows.
"""

import gzip
import io
import json
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.importing.downloads.acs import TABLES
from tests.helpers.town import IDS, SIDE, SOUTH, STEP, WEST, lake, offenses, streets

KEY = "s3cr3tkey"
PAGE_CAP = 150
POPULATION = 1000 + 10 * np.arange(36)
INCOME = np.where(np.arange(36) == 2, -666666666, 30_000 + 1000 * np.arange(36))
HTML = (200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
NOT_FOUND = (404, b"<html>No</html>", {"Content-Type": "text/html"})
DROPPED = "dropped"
PLACES = [
    *(
        "Springfield",
        "Salem",
        "Salem",
        "Boise City",
        "Carson City",
        "San Buenaventura (Ventura)",
        "Urban Honolulu",
        "St. Paul",
    ),
    "Macon-Bibb County",
    *("Nashville-Davidson metropolitan government (balance)", "Louisville"),
    "Louisville/Jefferson County metro government (balance)",
]


def estimate(code):
    whole = code.endswith("_001E")
    return INCOME if code.startswith("B19013") else POPULATION if whole else POPULATION // 10 + np.arange(36) % 5


class Services(ThreadingHTTPServer):
    def __init__(self, town):
        super().__init__(("127.0.0.1", 0), Handler)
        self.town, self.url = town, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults, self.lodes_years = [], {}, {2019, 2021}
        self.lodes_county, self.before_page = "073", lambda: None
        self.tls, self.dropped_handshakes = None, 0
        rows = offenses(np.arange(730) % 30, first="2024-01-01 01:00", last="2025-12-31 20:00")
        self.rows = rows.set_axis(
            ["case_number", "incident_datetime", "offense_category", "latitude", "longitude"], axis=1
        )
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def get_request(self):
        connection, address = super().get_request()
        if self.dropped_handshakes:
            self.dropped_handshakes -= 1
            with connection:
                connection.recv(2**16)
            raise ConnectionAbortedError
        return (self.tls.wrap_socket(connection, server_side=True) if self.tls else connection), address

    def reply(self, path, query):
        for pattern, queue in self.faults.items():
            if pattern in path and queue and (fault := queue.pop(0)):
                return fault
        for pattern, serve in {
            r"/GENZ(20(?:1[4-9]|2[0-3]))/shp/cb_\d+_(?:01|us)_(\w+)_500k.zip": self.boundaries,
            r"/TIGER20\d\d/(ROADS|AREAWATER)/tl_20\d\d_01073_(?:roads|areawater).zip": self.tiger,
            r"/summary_file/202[123]/table-based-SF/data/5YRData/acsdt5y\d+-(\w+).dat": self.summary_file,
            r"/data/20(?:1\d|2[0-3])/acs/acs5": self.census_api,
            r"/lodes/LODES(\d)/al/od/al_od_(\w+)_JT00_(\d+).csv.gz": self.lodes,
            r"/resource/\w{4}-\w{4}.json": self.socrata,
            r"/FeatureServer(/\d+)?(/query)?": self.arcgis,
            r"/api/v2/sql": self.carto,
        }.items():
            if match := re.search(pattern + "$", path):
                return serve(query, *match.groups())
        return HTML if path.endswith(".html") else NOT_FOUND

    def boundaries(self, _, year, layer):
        south = shapely.box(WEST, SOUTH, WEST + SIDE * STEP, SOUTH + 5.2 * STEP)
        shapes = {
            "bg": self.town.shapes.assign(NAME="1"),
            "tract": self.town.shapes.assign(GEOID=[id[:11] for id in IDS], NAME="1"),
            "place": gpd.GeoDataFrame(
                {"GEOID": [f"01{n + 1:05}" for n in range(len(PLACES))], "NAME": PLACES},
                geometry=[south] * (len(PLACES) - 1) + [self.town.shapes.union_all() - south],
                crs=4326,
            ),
            "county": gpd.GeoDataFrame(
                {"GEOID": ["01073", "01503", "01510"], "NAME": ["Jefferson", "Boise", "Jefferson"]},
                geometry=[self.town.shapes.union_all(), shapely.box(0, 0, 1, 1), south],
                crs=4326,
            ),
        }[layer]
        return self.zipped(shapes.assign(ALAND=500_000))

    def tiger(self, _, layer):
        return self.zipped(streets() if layer == "ROADS" else lake())

    def zipped(self, shapes):
        shapes.to_crs(4269).to_file(self.town.folder / "served.shp")
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for part in self.town.folder.glob("served.*"):
                archive.write(part, part.name)
        return 200, content.getvalue(), {}

    def summary_file(self, _, table):
        table = table.upper()
        columns = {f"{table}_{kind}{n:03}": estimate(f"{table}_{n:03}E") for n in TABLES[table] for kind in "EM"}
        kinds = [
            ("1500000US", IDS),
            ("1400000US", [id[:11] for id in IDS]),
            ("1500000US", [f"02{id[2:]}" for id in IDS]),
        ]
        rows = pd.concat(pd.DataFrame({"GEO_ID": [prefix + id for id in ids], **columns}) for prefix, ids in kinds)
        return 200, rows.to_csv(sep="|", index=False).encode(), {}

    def census_api(self, query):
        if query.get("key") != KEY:
            return 302, b"", {"Location": f"/data/{'invalid' if 'key' in query else 'missing'}_key.html"}
        if len(codes := query["get"].split(",")) > 50:
            return 400, b"error: 'get' is limited to 50 variables", {}
        if "county:073" not in query["in"]:
            return 204, b"", {}
        places = {"state": "01", "county": "073", "tract": [id[5:11] for id in IDS], "block group": "1"}
        table = pd.DataFrame({code: estimate(code) for code in codes} | places).astype(str)[::-1]
        return as_json([list(table), *table.to_numpy().tolist()])

    def lodes(self, _, version, part, year):
        if int(year) not in self.lodes_years or (version == "7" and int(year) > 2019):
            return NOT_FOUND
        homes = [f"{id}001" for id in IDS[:12]] * 2 if part == "main" else ["130010001001001"]
        counts = dict.fromkeys(("SA01", "SA02", "SA03", "SE01", "SE02", "SE03", "SI01", "SI02", "SI03"), 2)
        rows = pd.DataFrame({"w_geocode": f"{IDS[20]}005", "h_geocode": homes, "S000": 6, **counts, "createdate": 1})
        rows = rows.replace("^01073", f"01{self.lodes_county}", regex=True)
        return 200, gzip.compress(rows.to_csv(index=False).encode()), {}

    def since(self, condition):
        day = re.search(r"incident_datetime >= (?:TIMESTAMP )?'([\d-]{10})", condition)
        after = re.search(r"(?:OBJECTID|cartodb_id) > (\d+)", condition)
        rows = self.rows[self.rows["incident_datetime"] >= (day[1] if day else "1900")]
        if kind := re.search(r"offense_category = '(\w+)'", condition):
            rows = rows[rows["offense_category"] == kind[1]]
        return rows[rows.index + 1 > int(after[1])] if after else rows

    def socrata(self, query):
        if "$offset" in query:
            self.before_page()
        rows = self.since(query.get("$where", ""))
        if "offense_category" in query:
            rows = rows[rows["offense_category"] == query["offense_category"]]
        if query.get("$select", "").startswith(":"):
            rows = rows.assign(**{":id": [f"row-{number}" for number in rows.index]})
        if "count(" in query.get("$select", ""):
            return as_json([{"n": str(len(rows))}])
        rows = rows if query.get("$order") == ":id" else rows.sample(frac=1)
        rows = rows[int(query.get("$offset", 0)) :][: min(int(query.get("$limit", 1000)), PAGE_CAP)]
        rows = rows.assign(incident_datetime=rows["incident_datetime"].dt.strftime("%Y-%m-%dT%H:%M:%S.000"))
        return as_json([{name: str(value) for name, value in row.dropna().items()} for _, row in rows.iterrows()])

    def arcgis(self, query, layer, is_query):
        if not layer:
            return as_json({"layers": [{"id": 41, "name": "Crime - 2025"}, {"id": 39, "name": "Last 30 days"}]})
        if not is_query:
            return as_json({"maxRecordCount": 2000, "fields": [{"name": "OBJECTID", "type": "esriFieldTypeOID"}]})
        rows = self.since(query["where"])
        if query.get("returnCountOnly"):
            return as_json({"count": len(rows)})
        features = [
            {
                "attributes": {
                    "OBJECTID": number + 1,
                    "case_number": row["case_number"],
                    "incident_datetime": int(
                        row["incident_datetime"].tz_localize("America/Chicago", True, "shift_forward").timestamp()
                        * 1000
                    ),
                    "offense_category": row["offense_category"],
                },
                "geometry": {"x": row["longitude"], "y": row["latitude"]} if query["outSR"] == "4326" else None,
            }
            for number, row in rows[:PAGE_CAP].iterrows()
        ]
        return as_json({"features": features, "exceededTransferLimit": len(rows) > PAGE_CAP})

    def carto(self, query):
        rows = self.since(query["q"])
        rows = rows.assign(cartodb_id=rows.index + 1, incident_datetime=rows["incident_datetime"].astype(str))
        return as_json({"rows": [{"n": len(rows)}] if "count(" in query["q"] else rows[:PAGE_CAP].to_dict("records")})


def as_json(content, status=200):
    return status, json.dumps(content).encode(), {"Content-Type": "application/json"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.requests.append(address.path)
        reply = self.server.reply(address.path, dict(parse_qsl(address.query)))
        status, body, headers = (200, b"PK half of it", {"Content-Length": "9999"}) if reply == DROPPED else reply
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
