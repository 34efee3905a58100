# Two fighters meet head on from 60 km. Both shoot at 25 km, and a shot takes 30 s to land.
# Red presses on and is hit. Blue drags out of reach, turns back, and finds nobody left.
duration_s: 200
entities:
  - id: blue
    side: blue
    vehicle: fighter
    start: {lat: 40.0, lon: -70.0, alt_m: 7000, heading_deg: 90, speed_mps: 250}
    behaviors:
      - id: commit
        tactic: {name: commit, target: red, speed_mps: 280}
        next: {to: crank, when: {shot: {by: own}}}
      - id: crank
        tactic: {name: crank, target: red, turn: right}
        next: {to: drag, when: {shot: {at: own}}}
      - id: drag
        tactic: {name: drag, target: red, alt_m: 6000}
        next: {to: back, when: {shot: {at: own, over: true}}}
      - {id: back, tactic: {name: turn_back, target: red}, next: commit}
      - fire: {target: red, range_m: 25000, off_nose_deg: 30, hold_s: 2, flight_s: 30, reach_m: 20000, damage: 100}
      - avoid_entities
  - id: red
    side: red
    vehicle: fighter
    start: {lat: 40.0, lon: -69.3, alt_m: 7500, heading_deg: 270, speed_mps: 250}
    behaviors:
      - tactic: {name: commit, target: blue, speed_mps: 280}
      - fire: {target: blue, range_m: 25000, off_nose_deg: 30, hold_s: 5, flight_s: 30, reach_m: 20000, damage: 100}
      - avoid_entities
