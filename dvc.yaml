# People edit data/ and params.yaml. DVC deletes a stage's outputs before it runs, so nothing edited is an output,
# save models/, which persists. The stages keep their results by recording or controller in build/cache.
vars:
  - code: pipeline/wakeline

stages:
  ingest:
    desc: Read and clean every recording.
    cmd: wakeline stage ingest
    deps: ["${code}", data/recordings]
    params: [ingest]
    outs:
      - build/traces.parquet: {cache: false}  # links into build/cache, which DVC need not copy
      - build/ingest.json
  group:
    desc: Find who travels with whom, and whom one could learn from.
    cmd: wakeline stage group
    deps: ["${code}", build/traces.parquet]
    outs: [build/groups.csv, build/episodes.csv]
  recognize:
    desc: Find the manoeuvres of the examples, or the built-in ones, and learn their quality from any ratings.
    cmd: wakeline stage recognize
    deps: ["${code}", build/traces.parquet, build/groups.csv, data/examples.csv, data/corrections.csv, data/ratings.csv]
    outs: [build/matches.csv, build/grading.csv]
  map-controls:
    desc: Fit the stick and throttle to the motion, for each controller that has them.
    cmd: wakeline stage map-controls
    deps:
      - ${code}
      - build/traces.parquet
      - data/demonstrations.csv
      - build/episodes.csv
      - build/matches.csv
    params: [demonstrations, agree]
    outs: [build/controls]
  learn-routes:
    desc: Learn lanes, stops and timetables from each set of demonstrations that repeats its ways.
    cmd: wakeline stage learn-routes
    deps:
      - ${code}
      - build/traces.parquet
      - data/demonstrations.csv
      - build/episodes.csv
      - build/matches.csv
      - data/land.geojson
    params: [demonstrations, agree]
    outs: [build/routes]
  induce-rules:
    desc: Learn a rule controller from each set of demonstrations that suits one.
    cmd: wakeline stage induce-rules
    deps:
      - ${code}
      - build/traces.parquet
      - data/demonstrations.csv
      - build/episodes.csv
      - build/matches.csv
      - build/controls
      - build/routes
    params: [demonstrations, agree]
    outs: [build/rules]
  extract-network:
    desc: Learn a behaviour network from each set of demonstrations that suits one.
    cmd: wakeline stage extract-network
    deps:
      - ${code}
      - build/traces.parquet
      - data/demonstrations.csv
      - build/episodes.csv
      - build/matches.csv
      - build/routes
    params: [demonstrations, agree, extract_network]
    outs: [build/networks]
  export:
    desc: Write the best of what was learned for each controller, beside any that a person edited.
    cmd: wakeline stage export
    deps:
      - ${code}
      - build/traces.parquet
      - build/routes
      - build/rules
      - build/networks
      - data/demonstrations.csv
      - build/episodes.csv
      - build/matches.csv
      - data/controllers
      - data/land.geojson
    params: [demonstrations, agree]
    outs:
      - build/demonstrations.csv
      - build/not_learned.json
      - models: {persist: true, cache: false}
  knowledge:
    desc: Add runs of the study's controllers and seed scenarios to what `wakeline search` consults.
    cmd: wakeline stage knowledge
    deps: ["${code}", models, data/controllers, data/seeds]
    params: [knowledge]
    outs:
      - build/knowledge: {persist: true}
  populate:
    desc: Learn the traffic of the busiest port or airfield, and set it beside real traffic that was held out.
    cmd: wakeline stage populate
    deps: ["${code}", build/traces.parquet]
    params: [populate]
    outs: [build/traffic]
  evaluate:
    desc: Drive each exported controller where it was not fitted, and set the results beside the ratings.
    cmd: wakeline stage evaluate
    deps:
      - ${code}
      - build/traces.parquet
      - build/matches.csv
      - models
      - data/demonstrations.csv
      - build/episodes.csv
      - data/examples.csv
      - data/ratings.csv
      - data/reviewed.csv
      - data/clips.csv
      - data/answers
      - data/land.geojson
    params: [demonstrations, evaluate, agree]
    outs: [build/evaluation.json, build/agreement.png, reports/agreement.json, reports/plots]
    metrics: [reports/metrics.json]
  report:
    desc: Write the report as one offline page.
    cmd: wakeline stage report
    deps:
      - ${code}
      - build/ingest.json
      - build/groups.csv
      - build/episodes.csv
      - build/traces.parquet
      - build/matches.csv
      - build/controls
      - build/routes
      - build/rules
      - build/networks
      - build/demonstrations.csv
      - data/demonstrations.csv
      - build/not_learned.json
      - build/traffic
      - build/evaluation.json
      - build/agreement.png
      - reports/agreement.json
      - data/SOURCES.txt
      - params.yaml
    outs: [reports/index.html, reports/figures]

plots:
  - Energy score:
      template: bar_horizontal
      x: track_error_m
      y: {reports/plots/track_error.csv: contender}
  - Track error over time:
      template: scatter
      x: time_s
      y: {reports/plots/error_over_time.csv: error_m}
