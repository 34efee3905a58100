"""The names under which tables hold each column: the known layouts, and common names and units for the rest.

Names are compared without case, spaces or punctuation.
"""

import math
from dataclasses import dataclass, field

from wakeline.geometry.units import FOOT_M, KNOT_MPS, NAUTICAL_MILE_M

# The spellings of each unit, and its size in the traces table's unit.
_LENGTH = {"m meter meters metre metres": 1.0, "ft feet foot": FOOT_M, "km": 1000.0, "nm nmi": NAUTICAL_MILE_M}
_LENGTH |= {"cm": 0.01, "mm": 0.001}
_SPEED = {
    "mps m/s ms-1 meterspersecond metrespersecond": 1.0,
    "kn kt kts knot knots": KNOT_MPS,
    "km/h kph kmph km/hr": 1 / 3.6,
    "mph": 5280 * FOOT_M / 3600,
    "ft/s fps": FOOT_M,
    "ft/min fpm": FOOT_M / 60,
    "cm/s": 0.01,
}
_ANGLE = {"deg degree degrees dd decimaldegrees": 1.0, "rad radian radians": 180 / math.pi}
_RATIO = {"norm ratio": 1.0, "pct percent": 0.01}
_DURATION = {
    "s sec secs seconds": 1.0,
    "ms millis milliseconds": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
    "min": 60.0,
    "h": 3600.0,
}


@dataclass(frozen=True)
class Field:
    names: str  # the best first; `name:unit` where a name implies its unit
    units: dict[str, float] = field(default_factory=dict)
    qualifiers: str = ""  # words before or after the unit that change nothing


def _axis(names: str, others: str) -> str:
    """Return the names of a local axis, also as in `pos_x`."""
    prefixes = ("", "pos", "position", "local", "p")
    return " ".join([others, *(prefix + name for name in names.split() for prefix in prefixes)])


_LOCAL = "pos position enu ned"
FIELDS = {
    "recording": Field("recording"),
    "entity": Field(
        "entity mmsi icao24 entityid vesselid shipid aircraftid vehicleid objectid trackid flightid deviceid unitid "
        "ssvid platformid targetid boatid trajectoryid trajid icao hex hexid id uid vessel ship aircraft "
        "vehicle boat callsign registration tailnumber imo device flight tripid vesselname shipname name sheet"
    ),
    "time": Field(
        "timeutc utctime time timestamputc utctimestamp timestamp datetimeutc utcdatetime datetime basedatetime utc "
        "gpstime positiontime fixtime epoch epochtime unixtime unixtimestamp unix posix posixtime ts t simtime "
        "simulationtime elapsed elapsedtime seconds:s milliseconds:ms recordedat now dateutc utcdate date",
        _DURATION,
        "gmt z zulu iso8601 epoch unix",
    ),
    "date": Field("dateutc utcdate date gpsdate fixdate logdate positiondate datum"),
    "zone": Field(
        "utcoffset gmtoffset tzoffset timezoneoffset zoneoffset offsetutc offsetfromutc timezone tz timezonename "
        "timezoneid tzname tzid localtimezone zeitzone zone offset",
        _DURATION | {"hr hrs hours": 3600.0, "mins minutes": 60.0},
    ),
    "lat": Field("lat latitude gpslat gpslatitude positionlat poslat locationlat", _ANGLE, "n north wgs84"),
    "lon": Field(
        "lon longitude lng long gpslon gpslng gpslongitude positionlon positionlong poslon locationlong",
        _ANGLE,
        "e east wgs84",
    ),
    "position": Field("position latlon latlng geometry geom wkt"),
    "east_m": Field(_axis("east e x", "easting xeast yeast"), _LENGTH, _LOCAL),
    "north_m": Field(_axis("north n y", "northing ynorth xnorth"), _LENGTH, _LOCAL),
    "up_m": Field(_axis("up u z", "zup"), _LENGTH, _LOCAL),
    "down_m": Field(_axis("down d", "zdown depth"), _LENGTH, _LOCAL),
    "north_south": Field("ns latns latdir latdirection lathemisphere latitudehemisphere latituderef"),
    "east_west": Field("ew lonew londir londirection lonhemisphere longitudehemisphere longituderef"),
    "alt_m": Field(
        "alt altitude gpsalt gpsaltitude geoaltitude baroaltitude altbaro elevation ele height flightlevel:fl",
        _LENGTH | {"fl": 100 * FOOT_M},
        "msl amsl asl",
    ),
    "speed_mps": Field("speed sog:kn speedoverground groundspeed gndspd gs gpsspeed velocity spd", _SPEED),
    "climb_mps": Field("verticalrate verticalspeed vertrate climbrate climb", _SPEED),
    "course_deg": Field(
        "course cog courseoverground truecourse track truetrack groundtrack trk bearing direction", _ANGLE, "t true"
    ),
    "heading_deg": Field("heading trueheading hdg yaw psi", _ANGLE, "t true"),
    "magnetic_deg": Field("magneticheading magheading headingmagnetic headingmag hdgmag hdgm", _ANGLE),
    "variation_deg": Field("magvar magneticvariation declination magneticdeclination", _ANGLE),  # east is positive
    "pitch_deg": Field("pitch pitchangle theta", _ANGLE),
    "roll_deg": Field("roll rollangle bank bankangle phi", _ANGLE),
    "elevator": Field("elevator", _RATIO),
    "aileron": Field("aileron", _RATIO),
    "rudder": Field("rudder", _RATIO),
    "throttle": Field("throttle", _RATIO),
    "kind": Field("kind"),
    "name": Field("name vesselname shipname callsign"),
    "side": Field("side coalition team"),
    "length_m": Field("length loa", _LENGTH),
    "width_m": Field("width beam", _LENGTH),
    "ship_type": Field("shiptype vesseltype aistype aisshiptype typeofship"),
    "nav_status": Field("navstatus navigationalstatus navigationstatus"),
    **{
        f"to_{side}_m": Field(f"to{side} dim{side} dimto{side} dimensionto{side}", _LENGTH)
        for side in ("bow", "stern", "port", "starboard")
    },
    # Only layouts name these.
    "seconds_since_year_1": Field(""),  # dates a time that counts from the start of the log
    "sent": Field(""),  # when the row was written, where `time` is when its position was measured
    "fix": Field(""),
}


@dataclass(frozen=True)
class Layout:
    """A source's habits. Columns that it does not name go by the common names."""

    name: str
    marks: str  # the columns by which it is known
    columns: dict[str, str] = field(default_factory=dict)
    kind: str | None = None
    negated: tuple[str, ...] = ()
    date_order: str | None = None
    magnetic: bool = False  # its course and heading need the variation added
    one_flight: bool = False  # rows with no id belong to the file's only entity
    adsb: bool = False  # a position is sent again until a new one comes
    whole_numbers: bool = False  # so a point in 2.905 can only group thousands


_TRAFFIC = {
    "entity": "icao24 flightid callsign",
    "time": "timestamp",
    "alt_m": "altitude:ft geoaltitude:ft",
    "speed_mps": "groundspeed:kn",
    "climb_mps": "verticalrate:fpm",
    "heading_deg": "trueheading",
    "magnetic_deg": "heading",  # from Mode S register 6,0
}
NOAA = Layout("NOAA AIS", "mmsi basedatetime", {"time": "basedatetime", "nav_status": "status"})
LAYOUTS = (
    NOAA,
    Layout(
        "Danish Maritime Authority AIS",
        "mmsi typeofmobile",
        {"kind": "typeofmobile", "to_bow_m": "a", "to_stern_m": "b", "to_port_m": "c", "to_starboard_m": "d"},
        date_order="dmy",
    ),
    Layout(
        "OpenSky",
        "icao24 lat velocity",
        {
            "time": "lastposupdate time",
            "sent": "time",
            "alt_m": "baroaltitude:m geoaltitude:m",
            "speed_mps": "velocity:mps",
            "climb_mps": "vertrate:mps",
            "course_deg": "heading",
            "heading_deg": "",
        },
        kind="air",
        adsb=True,
    ),
    Layout(
        "OpenSky API",
        "icao24 timeposition",
        {
            "time": "timeposition",
            "sent": "lastcontact",
            "alt_m": "baroaltitude:m geoaltitude:m",
            "speed_mps": "velocity:mps",
            "climb_mps": "verticalrate:mps",
        },
        kind="air",
        adsb=True,
    ),
    # What `to_traffic` gives carries our other columns along, and our true heading.
    Layout(
        "traffic, from wakeline",
        "icao24 timestamp latitude altitude recording lengthm widthm",
        _TRAFFIC | {"heading_deg": "heading"},
        adsb=True,
        kind="air",
    ),
    Layout("traffic", "icao24 timestamp latitude altitude", _TRAFFIC, kind="air", adsb=True),
    Layout("traffic", "callsign timestamp latitude altitude groundspeed", _TRAFFIC, kind="air", adsb=True),
    Layout(
        "Flightradar24",
        "callsign position direction",
        {"time": "timestamp utc", "alt_m": "altitude:ft", "speed_mps": "speed:kn"},
        kind="air",
        one_flight=True,
        adsb=True,
        whole_numbers=True,
    ),
    Layout(
        "Garmin G1000",
        "lcldate lcltime",
        {
            "time": "lcltime",
            "date": "lcldate",
            "zone": "utcofst",
            "alt_m": "altmsl:ft altgps:ft altb:ft altind:ft",
            "speed_mps": "gndspd:kn",
            "climb_mps": "vspd:fpm",
            "fix": "gpsfix",
        },
        kind="air",
        magnetic=True,
    ),
    Layout(
        "MSFS logger",
        "planelatitude planelongitude",
        {
            "seconds_since_year_1": "absolutetime",
            "time": FIELDS["time"].names + " absolutetime",
            "lat": "planelatitude",
            "lon": "planelongitude",
            "alt_m": "planealtitude:ft",
            "speed_mps": "groundvelocity:kn",
            "heading_deg": "planeheadingdegreestrue",
            "pitch_deg": "planepitchdegrees",
            "roll_deg": "planebankdegrees",
        },
        kind="air",
        negated=("pitch_deg", "roll_deg"),
    ),
    Layout(
        "MSFS Flight Recorder",
        "milliseconds bank trueheading magneticheading",
        {"time": "milliseconds:ms", "alt_m": "altitude:ft", "speed_mps": "groundspeed:kn"},
        kind="air",
        negated=("pitch_deg", "roll_deg"),
    ),
)
COMMON = Layout("common column names", "")

# What a kind column may say, without case or spaces. The Danish words are among them.
KIND_WORDS = {
    "air": "air aircraft airplane plane helicopter sarairborne",
    "sea": "sea ship vessel boat classa classb",
    "ground": "ground land vehicle",
    "other": "other missile buoy basestation aton searchandrescuetransponder manoverboarddevice emergencypirb",
}
