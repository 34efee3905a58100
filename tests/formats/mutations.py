"""Read damaged copies of small files. Run in a process of its own, so that the kernels compile with bounds checks."""

import random
import sys
from pathlib import Path

import numba

from synthetic.large_recordings import checksummed, write_nmea
from wakeline.errors import WakelineError
from wakeline.formats.recordings import read_traces
from wakeline.traces.schema import is_traces

PIECES = [*(bytes([byte]) for byte in b',|\\\n\r"#-=*!$.;e09 \0\xff\xef'), b"1e999", b"9" * 30, b"\n-1\n", b"[", b"{}"]
ACMI = """FileType=text/acmi/tacview
0,ReferenceTime=2020-01-01T00:00:00Z,ReferenceLatitude=40,Comments=a\\,b\\
c
#0
1,T=5|5|100|1|2|3|4|5|6,Type=Air+FixedWing,Name=F-16,Throttle=0.5
b2,T=5|5|0
#1.5
1,T=5.001||||,PitchControlInput=1e-1
b2,T=|5.0001|,Color=Red
-1
#3
1,T=6|6|6|||,Visible=0
#99,
"""
ROWS = "".join(f'21900000{row % 2},2024-02-13T14:00:{row:02}.5Z,56.00{row},11,9.5,"A ""B"", C"\n' for row in range(12))
POINT = '<trkpt lat="50.5" lon="-3"><ele>12</ele><time>2024-02-13T13:00:00Z</time></trkpt>'
OWN_SHIP = ["GPRMC,120000,A,5030.0,S,00315.0,W,10,183,130224,,", "GPGGA,120001,5030.0,S,00315.0,W,1,8,1,0,M"]
OWN_SHIP += [
    "PGHP,1,2024,2,13,12,0,0,0,219,,2190067,1,62",
    "GPZDA,120002,13,02,2024,0,0",
    "HEHDT,90,T",
    "HCHDG,9,1,E,2,W",
]


def samples(folder):
    write_nmea(folder / "log", 500)
    nmea = "".join(f"${checksummed(body)}\n" for body in OWN_SHIP) + (folder / "log").read_text()[:700]
    return [
        ACMI,
        nmea,
        "MMSI,BaseDateTime,LAT,LON,SOG,VesselName\n" + ROWS,
        'Title\nid;time;position;alt\na;13/02/2024 2:00 PM;"1.5,2.5";1,5\na;13/02/2024 2:01 PM;"1.5,2.5";2\n',
        "AXXX\nHFDTE311224\n" + "".join(f"B23595{row}463000{row}S01215000WA00988-0012\n" for row in range(6)),
        f"<gpx><trk><name>a</name><trkseg>{POINT * 2}</trkseg></trk></gpx>",
        '[{"id": "a", "time": 1700000000, "lat": 1.5, "lon": 2}, {"id": "a", "time": 1700000009, "lat": 1.5}]',
        '{"icao": "a1", "timestamp": 1.7e9, "trace": [[0, 1.5, 2, "ground", 1, 2], [9, 1.5, 2, 90, 1, 2, 0, 0, {}]]}',
        "*T*,terrestrial,2,0,*P*,terrestrial,2,1,1,1,heading,1,a,2024-02-13 12:00:00,5,50,9,a,2024-02-14,5,50,9\n" * 2,
    ]


def mutated(data, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        patch = chance.choice([b"", chance.choice(PIECES), data[chance.randrange(len(data) + 1) :][:40]])
        data = data[:at] + patch + data[at + chance.choice([0, 0, 1, 1, 7, 7, 30, len(data)]) :]
    return data


def resealed(data):
    """Give each sentence a right checksum again, so that the damage gets past it."""
    lines = [line.rpartition(b"*")[0].decode("ascii", "ignore") for line in data.split(b"\n")]
    starts = [max(line.rfind("!"), line.rfind("$")) + 1 for line in lines]
    return "\n".join(line[:at] + checksummed(line[at:]) for line, at in zip(lines, starts, strict=True)).encode()


if __name__ == "__main__":
    assert numba.config.BOUNDSCHECK
    folder, count, chance = Path(sys.argv[1]), int(sys.argv[2]), random.Random(0)
    for sample in samples(folder):
        read = 0
        for trial in range(count):
            data = mutated(sample.encode(), chance)
            (folder / "mutant").write_bytes(resealed(data) if "$GP" in sample and trial % 2 else data)
            try:
                assert is_traces(read_traces(folder / "mutant"))
                read += 1
            except WakelineError as error:
                assert str(folder / "mutant") in str(error)
        assert read, f"every mutant of {sample[:20]!r} was refused, so the parser was hardly tried"
