"""A stand-in for Lichess's and Chess.com's APIs on this machine. No test reaches the real ones."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from chessworth.games import downloads

START = 1_700_000_000
"""14 November 2023. Game n is played 5n days later."""
MOVES = ["e4 e5 Qh5 Nf6 Bc4 Nxh5", "d4 d5", "c4 c5", "Nf3 Nf6"]


def lichess_game(number, **changes):
    return {
        "id": f"game{number:04}",
        "createdAt": 1000 * (START + 432_000 * number),
        "variant": "standard",
        "speed": "blitz",
        "status": "resign",
        "winner": "black",
        "players": {"white": {"user": {"name": "Anna"}, "rating": 1500}, "black": {"aiLevel": 2}},
        "moves": MOVES[number % 4],
        "clock": {"initial": 300, "increment": 0},
    } | changes


def chesscom_game(number, **changes):
    end = START + 432_000 * number
    first, second = MOVES[number % 4].split()[:2]
    tags = {
        "Site": f"https://www.chess.com/game{number:04}",
        "Date": f"{datetime.fromtimestamp(end, UTC):%Y.%m.%d}",
        "White": "Anna",
        "Black": "Boris",
        "TimeControl": changes.get("time_control", "300"),
    }
    head = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    pgn = f"{head}\n1. {first} {second} 0-1\n"
    return {"end_time": end, "rules": "chess", "time_control": "300", "pgn": pgn} | changes


def _month(game):
    return f"{datetime.fromtimestamp(game['end_time'], UTC):%Y/%m}"


class _Handler(BaseHTTPRequestHandler):
    """Serves the account `site.name`. Each request uses up one of `site.faults`."""

    def _body(self, site, path, query):
        if path.lower() == f"/api/games/user/{site.name}":
            first, last = int(query.get("since", 0)), int(query.get("until", 2**62))
            games = sorted(site.lichess, key=lambda game: -game["createdAt"])
            games = [game for game in games if first <= game["createdAt"] <= last]
            speeds = query.get("perfType")
            games = [game for game in games if not speeds or game["speed"] in speeds.split(",")]
            return "".join(json.dumps(game) + "\n" for game in games[: int(query["max"])])
        folder = f"/pub/player/{site.name}/games/"
        if path == f"{folder}archives":
            months = sorted({_month(game) for game in site.chesscom})
            return json.dumps({"archives": [f"{site.url}{folder}{month}" for month in months]})
        if path.startswith(folder):
            return json.dumps({"games": [g for g in site.chesscom if path.endswith(_month(g))]})
        return None

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        site.requests.append(self.path)
        fault = site.faults.pop(0) if site.faults else None
        text = self._body(site, url.path, dict(parse_qsl(url.query)))
        known = text is not None and self.headers["User-Agent"].startswith("chessworth")
        status = fault if isinstance(fault, int) else 200 if known else 404
        body = b"<html>Log in</html>" if fault == "page" else (text or "").encode()
        self.send_response(status)
        if fault != "closed":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) * 6 // 11] if fault in ("cut", "closed") else body)

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), _Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    server.site = SimpleNamespace(
        url=url, name="anna", lichess=[], chesscom=[], faults=[], requests=[], pauses=[]
    )
    for site in ("Lichess", "ChessCom"):
        monkeypatch.setattr(f"chessworth.games.accounts.{site}.address", url)
    monkeypatch.setattr(downloads, "time", SimpleNamespace(sleep=server.site.pauses.append))
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.site
    finally:
        server.shutdown()
        server.server_close()
