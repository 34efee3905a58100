# A ferry runs all day between three piers in San Diego Bay. From the island she returns to the city seven times in
# ten, and otherwise calls at the south pier first. The piers are invented; the land is that of harbour.yaml.
duration_s: 43200
record_every_s: 10
land: harbour_san_diego.geojson
vehicles:
  harbour_ferry: {length_m: 30, max_speed_mps: 7}
entities:
  - id: ferry
    vehicle: harbour_ferry
    start: {lat: 32.7155, lon: -117.1775, heading_deg: 270}
    behaviors:
      - {id: at_city, wait: , until: {lasted_s: 600}, next: to_island}
      - {id: to_island, move_to: {lat: 32.7002, lon: -117.1696}, next: at_island}
      - id: at_island
        wait:
        until: {lasted_s: 300}
        next: [{to: to_city, share: 7}, {to: to_south, share: 3}]
      - {id: to_south, move_to: {lat: 32.6965, lon: -117.1555}, next: at_south}
      - {id: at_south, wait: , until: {lasted_s: 300}, next: to_city}
      - {id: to_city, move_to: {lat: 32.7155, lon: -117.1775}, next: at_city}
      - avoid_entities
      - avoid_land
