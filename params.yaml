# The study's settings. docs/studies.md and docs/evaluation.md explain each.
scheduler: null      # a Dask cluster to run on, such as tcp://127.0.0.1:8786; see docs/scale.md

ingest:
  columns: {}        # for a table with unusual names, such as {lat: Breite}
  units: {}          # such as {alt_m: ft}
  date_order: null   # dmy, mdy or ymd, where the dates do not settle it
  origin: null       # [LAT, LON] or [LAT, LON, HEIGHT_M], for tables in local east, north and up
  kind: null         # air, sea, ground or other, for entities whose file does not say

demonstrations:
  automatic: 4       # how many controllers to learn from the episodes, while data/demonstrations.csv is empty

extract_network:
  literal: false     # keep to the path as it was shown

knowledge:
  entries: 0         # sampled runs, beyond the built-in base
  variations: 4      # of each of the study's controllers and seed scenarios
  seed: 0

populate:
  least_entities: 30 # that a port or an airfield must have for its traffic to be learned
  seed: 0

agree:
  boundary: 60       # from here up, a rating is a true instance and a match is a detection

evaluate:
  runs: 10           # long runs of each held-out demonstration, from perturbed starts
  scored_runs: 5     # of each window
  seed: 0
  perturbation: 1.0
  horizon_s: 20      # the length of a window in a duel
  air_horizon_s: 120
  surface_horizon_s: 1200
  thresholds:
    min_held_out_s: 60
    min_held_out_reports: 10
    max_speed_share: 0.25
    max_turn_rate_share: 0.15
    max_range_share: 0.5
    max_bearing_deg: 45
    max_height_share: 0.5
    max_stray_share: 0.03
    max_maneuver_mismatch: 0.5
    floor_factor: 1.25
    max_accident_share: 0.0
    max_over_limits_share: 0.05
    max_uncovered_share: 0.5
