"""The files of a study, relative to its folder. People edit `data/`; the stages write the rest."""

from pathlib import Path

PIPELINE = Path("dvc.yaml")
PARAMS = Path("params.yaml")
TEMPLATES = Path(".wakeline-templates.json")  # what the study was made from, for `init` to merge against
CODE_LINK = Path(".wakeline")

RECORDINGS = Path("data/recordings")
DEMONSTRATIONS = Path("data/demonstrations.csv")
EXAMPLES = Path("data/examples.csv")
CORRECTIONS = Path("data/corrections.csv")
RATINGS = Path("data/ratings.csv")
REVIEWED = Path("data/reviewed.csv")
OWN_CONTROLLERS = Path("data/controllers")
CLIP_KEY = Path("data/clips.csv")
ANSWERS = Path("data/answers")
SEEDS = Path("data/seeds")
EXCLUSIONS = Path("data/exclusions.csv")
LOGS = Path("data/logs")
LAND = Path("data/land.geojson")
CREDITS = Path("data/SOURCES.txt")

CACHE = Path("build/cache")
CODE_DIGEST = Path("build/code.txt")
LOCK = Path("build/.lock")
TRACES = Path("build/traces.parquet")
INGEST_SUMMARY = Path("build/ingest.json")
GROUPS = Path("build/groups.csv")
EPISODES = Path("build/episodes.csv")
MATCHES = Path("build/matches.csv")
GRADING = Path("build/grading.csv")
USED_DEMONSTRATIONS = Path("build/demonstrations.csv")
CONTROLS = Path("build/controls")
ROUTES = Path("build/routes")
RULES = Path("build/rules")
NETWORKS = Path("build/networks")
NOT_LEARNED = Path("build/not_learned.json")
TRAFFIC = Path("build/traffic")
TRAFFIC_FINDINGS = TRAFFIC / "findings" / "figures.json"
TRAFFIC_PICTURE = TRAFFIC / "findings" / "picture.png"
EVALUATION = Path("build/evaluation.json")
AGREEMENT_PICTURE = Path("build/agreement.png")
KNOWLEDGE = Path("build/knowledge")

MODELS = Path("models")
SCENARIOS = Path("scenarios")
RUNS = Path("runs")
HITS = Path("runs/search/hits.csv")
UNSAVED = Path(".console")
UNTITLED = UNSAVED / "scenario.yaml"
BOOKMARK = UNSAVED / "bookmark.json"
HISTORY = UNSAVED / "history"
EARLIER = "earlier"  # the folder, beside a controller or a scenario, of the versions that it replaced

METRICS = Path("reports/metrics.json")
AGREEMENT = Path("reports/agreement.json")
ERROR_PLOT = Path("reports/plots/track_error.csv")
ERROR_OVER_TIME_PLOT = Path("reports/plots/error_over_time.csv")
FIGURES = Path("reports/figures")
REPORT = Path("reports/index.html")

RESULTS = (Path("build"), MODELS, Path("reports"))  # the folders that the stages write in


def keep_folder(folder: Path) -> None:
    """Make a folder that git keeps, and of which DVC does not warn, while it has nothing in it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitkeep").touch()


def visible_files(folder: Path, pattern: str = "*") -> list[Path]:
    """Return a folder's files in order, without hidden ones, drafts and a spreadsheet's lock files."""
    return sorted(path for path in folder.glob(pattern) if path.is_file() and not path.name.startswith((".", "~$")))
