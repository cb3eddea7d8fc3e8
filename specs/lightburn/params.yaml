# `x-unit` marks a value in the user's display units. The vendor says that all of a cut's values
# are, and names `speed`, `z_offset` and `kerf`; the other marks follow from what a field means.
schemas:
  CutParams:
    type: object
    description: >-
      The settings of a vector cut or of one sub-layer. It has the `galvo` or `gantry` block that
      the cut's `profile` names, or neither. The source and pulse fields are there on every device;
      the project's `device.laser` says which count.
    properties:
      speed:
        type: number
        x-unit: speed
        description: In the display speed unit, which `state.units` gives.
      min_power: {type: number, description: In percent.}
      max_power: {type: number, description: In percent.}
      min_power_2: {type: number, description: 'In percent, for a second laser.'}
      max_power_2: {type: number, description: 'In percent, for a second laser.'}
      default_speed: {type: boolean, description: 'If true, the device''s default replaces `speed`.'}
      default_power1:
        type: boolean
        description: If true, laser 1 presumably takes the device's default power.
      default_power2:
        type: boolean
        description: If true, laser 2 presumably takes the device's default power.
      laser1_enabled: {type: boolean, description: Whether the first of two lasers fires.}
      laser2_enabled: {type: boolean, description: Whether the second of two lasers fires.}
      alt_source: {type: boolean, description: Whether a galvo uses its second source.}
      q_pulse_width: {type: number, description: 'In ns, for a MOPA source.'}
      fiber_pulse_width: {type: integer, description: 'In ns, for a fiber source on a gantry.'}
      num_passes: {type: integer, minimum: 1, description: 'On a galvo, `global_passes` multiplies it.'}
      z_offset: {type: number, x-unit: distance, description: In the display distance unit.}
      z_per_pass:
        type: number
        x-unit: distance
        description: The Z step between passes, in the display distance unit.
      u_offset: {type: number, description: For a machine with a U axis.}
      angle_per_pass: {type: number, description: 'How far the scan turns each pass, in degrees.'}
      kerf: {type: number, x-unit: distance, description: In the display distance unit.}
      frequency: {type: integer, description: In Hz. Does nothing unless `override_frequency` is true.}
      override_frequency:
        type: boolean
        description: If false, the device's default replaces `frequency`.
      bi_directional: {type: boolean, description: Whether a scan fires in both directions.}
      cross_hatch: {type: boolean, description: Whether a second scan crosses the first.}
      flood_fill: {type: boolean}
      auto_rotate: {type: boolean, description: Whether the scan keeps turning from pass to pass.}
      scan_opt: {$ref: '#/schemas/ScanGrouping'}
      angle: {type: number, description: 'Of the scan lines, in degrees.'}
      interval:
        type: number
        x-unit: distance
        description: Between scan lines, in the display distance unit.
      dot_width: {type: number, x-unit: distance, description: In the display distance unit.}
      use_dot_correction: {type: boolean, description: The switch for `dot_width`.}
      ramp_length: {type: number, x-unit: distance, description: In the display distance unit.}
      ramp_outer: {type: boolean}
      perforate: {type: boolean, description: The switch for `perf_len` and `perf_skip`.}
      perf_len: {type: number, x-unit: distance, description: In the display distance unit.}
      perf_skip: {type: number, x-unit: distance, description: In the display distance unit.}
      tabs_enabled: {type: boolean}
      overscan: {type: boolean, description: The switch for `overscan_percent`.}
      overscan_percent: {type: number}
      galvo: {$ref: '#/schemas/GalvoParams'}
      gantry: {$ref: '#/schemas/GantryParams'}
  GalvoParams:
    type: object
    description: Settings that only a galvo reads.
    properties:
      override_timings: {type: boolean, description: The switch for the time constants.}
      laser_on_tc: {type: integer, description: In µs. Needs `override_timings`.}
      laser_off_tc: {type: integer, description: In µs. Needs `override_timings`.}
      end_tc: {type: integer, description: In µs. Needs `override_timings`.}
      polygon_tc: {type: integer, description: In µs. Needs `override_timings`.}
      jump_speed: {type: number, x-unit: speed, description: In the display speed unit.}
      min_jump_delay: {type: integer, description: In µs.}
      max_jump_delay: {type: integer, description: In µs.}
      jump_dist_limit: {type: number, x-unit: distance, description: In the display distance unit.}
      start_delay:
        type: number
        description: The dot delay as a path begins. The vendor does not state the unit.
      end_delay:
        type: number
        description: The dot delay as a path ends. The vendor does not state the unit.
      wobble_enable: {type: boolean, description: The switch for `wobble_step` and `wobble_size`.}
      wobble_step: {type: number, x-unit: distance, description: In the display distance unit.}
      wobble_size: {type: number, x-unit: distance, description: In the display distance unit.}
  GantryParams:
    type: object
    description: Settings that only a gantry laser reads.
    properties:
      run_blower: {type: boolean, description: Whether air assist is on.}
      auto_blower: {type: boolean}
      blower_speed_override: {type: boolean, description: The switch for `blower_speed_percent`.}
      blower_speed_percent: {type: number}
      cut_through_start: {type: boolean}
      cut_through_end: {type: boolean}
      through_power: {type: number, description: In percent.}
      through_power_2: {type: number, description: 'In percent, for a second laser.'}
      start_delay:
        type: number
        description: The pause as a path begins. The vendor does not state the unit.
      end_delay: {type: number, description: The pause as a path ends. The vendor does not state the unit.}
      lead_in: {type: boolean}
      lead_out: {type: boolean}
      lead_angle: {type: number, description: In degrees.}
      lead_length: {type: number, x-unit: distance, description: In the display distance unit.}
      lead_style: {$ref: '#/schemas/LeadStyle'}
      enable_ppi: {type: boolean, description: The switch for `ppi`.}
      ppi: {type: integer, description: Laser pulses in an inch of travel.}
      dot_mode: {type: boolean, description: The switch for `dot_time` and `dot_spacing`.}
      dot_time: {type: number, description: The vendor does not state the unit.}
      dot_spacing: {type: number, x-unit: distance, description: In the display distance unit.}
      force_constant_power: {type: boolean}
      dcc_value: {type: number}
      overcut: {type: number, x-unit: distance, description: In the display distance unit.}
  ImageParams:
    type: object
    description: The settings of an image cut. It has no `galvo` or `gantry` block.
    properties:
      speed:
        type: number
        x-unit: speed
        description: In the display speed unit, which `state.units` gives.
      max_power: {type: number, description: In percent.}
      dpi: {type: number, description: Read-only.}
      dither_mode: {type: string, description: Such as `Stucki`. The vendor lists no names.}
      cells_per_inch: {type: number, description: Of the halftone screen. Read-only.}
      halftone_angle: {type: number, description: In degrees. Read-only.}
      link_dpi_to_interval: {type: boolean, description: Read-only.}
      max_power_2: {type: number, description: 'In percent, for a second laser.'}
      laser1_enabled: {type: boolean, description: Whether the first of two lasers fires.}
      laser2_enabled: {type: boolean, description: Whether the second of two lasers fires.}
      alt_source: {type: boolean, description: Whether a galvo uses its second source.}
      q_pulse_width: {type: number, description: 'In ns, for a MOPA source.'}
      fiber_pulse_width: {type: integer, description: 'In ns, for a fiber source on a gantry.'}
  Tabs:
    type: object
    description: Bridges that hold a cut part in the sheet.
    properties:
      enabled: {type: boolean}
      manual: {type: boolean, description: Whether tabs are placed by hand.}
      size: {type: number, x-unit: distance, description: In the display distance unit.}
      use_spacing: {type: boolean, description: 'If true `spacing` places the tabs, else `count` does.'}
      count: {type: integer, description: -1 if not set.}
      count_max: {type: integer, description: -1 if not set.}
      limit_max: {type: boolean, description: The switch for `count_max`.}
      spacing: {type: number, x-unit: distance, description: In the display distance unit.}
      skip_inner: {type: boolean}
      cut_power: {type: number, description: In percent.}
  ScanGrouping:
    type: string
    enum: [individual, by_group, merge_all]
    description: Whether a fill takes shapes one by one, group by group or all at once.
  LeadStyle:
    type: string
    enum: [line, arc]
    description: The shape of a lead-in or lead-out.
  MillSettings:
    type: object
    description: >-
      An operation's stored values, always in mm and mm/s. The keys depend on the kind of
      operation. The vendor names most of these; `plungeRate`, `rampRate` and `spindleSpeed` are as
      saved projects have them, and there are more. An update may hold any key that the operation reports, with a value of the same JSON type.
    properties:
      startDepth: {type: number, description: In mm.}
      finalDepth: {type: number, description: In mm.}
      passDepth: {type: number, description: In mm.}
      stepOver: {type: number, description: 'In mm, not percent.'}
      feedRate: {type: number, description: 'In mm/s, unlike the tool''s `feed_rate`.'}
      plungeRate: {type: number, description: In mm/s.}
      rampRate: {type: number, description: In mm/s.}
      spindleSpeed: {type: number, description: In rpm.}
      cutDirection: {type: string, description: Such as `climb`.}
      whichSide: {type: string, description: Such as `outside`.}
      vacuum: {type: boolean}
      coolant: {description: The vendor does not state its type.}
