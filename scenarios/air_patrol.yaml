# Two fighters patrol a line. They fight whoever comes within 12 km, break off 25 km from their post, and go back to it.
# Two intruders come, one after the other. Each fights for a minute and then runs for home.
duration_s: 1500
entities:
  - id: leader
    side: blue
    vehicle: fighter
    start: {lat: 39.96, lon: -70.0, alt_m: 5000, heading_deg: 0, speed_mps: 200}
    controller: air_patrol_leader.json
  - id: wingman
    side: blue
    vehicle: fighter
    start: {lat: 39.956, lon: -69.995, alt_m: 4800, heading_deg: 0, speed_mps: 200}
    controller: air_patrol_wingman.json
  - id: first_intruder
    side: red
    vehicle: fighter
    start: {lat: 40.0, lon: -69.45, alt_m: 5500, heading_deg: 270, speed_mps: 220}
    behaviors:
      - id: come
        move_to: {lat: 40.0, lon: -70.0}
        next: {to: fight, when: {within_range: {range_m: 8000, side: other}}}
      - &fight
        id: fight
        rules: {target: leader, rules: [{fly: turn_toward, rate_dps: 12, climb_deg: 0, speed_mps: 240}]}
        until: {lasted_s: 60}
        next: run
      - {id: run, steer: {course_deg: 70, speed_mps: 280}, until: {lasted_s: 220}, next: home}
      - &home {id: home, maneuver: {turn_right: {turn_rate_dps: 4, speed_mps: 200}}}
      - avoid_entities
  - id: second_intruder
    side: red
    vehicle: fighter
    start: {lat: 40.2, lon: -70.6, alt_m: 4500, heading_deg: 0, speed_mps: 200}
    behaviors:
      - {id: orbit, maneuver: {turn_left: {seconds: 650, turn_rate_dps: 3}}, next: come}
      - id: come
        move_to: {lat: 40.0, lon: -70.0, speed_mps: 220}
        next: {to: fight, when: {within_range: {range_m: 8000, side: other}}}
      - *fight
      - {id: run, steer: {course_deg: 240, speed_mps: 280}, until: {lasted_s: 220}, next: home}
      - *home
      - avoid_entities
