<?xml version="1.0" encoding="UTF-8"?>
<!-- The registers of the WFD5's master chip that the bench uses, in uHAL's form. -->
<node id="wfd5">
  <node id="control" address="0x80">
    <node id="reset" mask="0x1" description="resets the board and its IPbus core; clears itself"/>
    <node id="async" mask="0x2" description="store front-panel triggers"/>
    <node id="channels" mask="0x3E0" description="bit 0 enables channel 0"/>
    <node id="little_endian" mask="0x400" description="send samples as little-endian int16"/>
    <node id="trigger_types" mask="0x3800" description="enables muon, laser and pedestal triggers"/>
    <node id="ttc_loopback" mask="0x4000"/>
    <node id="accept_pulses" mask="0x20000"/>
    <node id="circular_buffer" mask="0x2000000" description="take the length of a fill from channel register 0x14"/>
  </node>
  <node id="limits" address="0x81">
    <node id="corrupt_data" address="0x0"/>
    <node id="unknown_ttc" address="0x1"/>
    <node id="memory" address="0x2" description="stored bursts past which the board warns of overflow"/>
  </node>
  <node id="trigger_delay" address="0x84" description="in 25 ns"/>
  <node id="firmware" address="0x100" permission="r">
    <node id="version" mask="0xFFFFFF" permission="r" description="major, minor and patch, a byte each"/>
    <node id="board_type" mask="0x3000000" permission="r" description="1 for a WFD5; 0 in firmware 2.6.0"/>
    <node id="circular_buffer" mask="0x10000000" permission="r"/>
    <node id="async" mask="0x20000000" permission="r"/>
    <node id="channels_programmed" mask="0x40000000" permission="r"/>
    <node id="golden" mask="0x80000000" permission="r" description="the fall-back image is running"/>
  </node>
  <node id="errors" address="0x101" permission="r" description="bit 0 not locked, 1 unknown TTC command, 2 trigger too soon, 3 corrupt data, 4-17 out of step, 18 memory nearly full"/>
  <node id="lock" address="0x103" mask="0x7" permission="r" description="3 if the clock synthesizer is locked; bit 2: it has no input"/>
  <node id="ttc" address="0x105" permission="r">
    <node id="ready" mask="0x1" permission="r"/>
    <node id="tts" mask="0x780" permission="r" description="8 ready, 1 overflow warning, 2 sync lost, 12 error"/>
  </node>
  <node id="acquisition" address="0x108" permission="r">
    <node id="channels" mask="0x1F" permission="r"/>
    <node id="trigger_type" mask="0x3E0" permission="r"/>
    <node id="little_endian" mask="0x8000" permission="r"/>
  </node>
  <node id="next_trigger" address="0x10B" mask="0xFFFFFF" permission="r"/>
  <node id="clock" address="0x10C" permission="r" description="the last trigger's time, in 25 ns">
    <node id="lo" address="0x0" permission="r"/>
    <node id="hi" address="0x1" mask="0xFFF" permission="r"/>
  </node>
  <node id="bad_checksums" address="0x110" permission="r"/>
  <node id="overflowed_triggers" address="0x114" permission="r" description="front-panel triggers that found no room"/>
  <node id="synthesizer" address="0x1500000" description="the first command word for the clock synthesizer">
    <node id="divider0" address="0x1" mask="0xFFE0" description="an ADC samples at 2400 MHz over this"/>
    <node id="divider1" address="0x2" mask="0xFFE0"/>
    <node id="divider2" address="0x3" mask="0xFFE0"/>
    <node id="divider3" address="0x5" mask="0xFFE0"/>
    <node id="divider4" address="0x6" mask="0xFFE0"/>
    <node id="strobe" address="0x1A" description="a rising bit 0 sends the words on to the synthesizer"/>
  </node>
  <node id="offset_dacs" address="0x160001A" description="a rising bit 0 sends the words at 0x1600000 on to the DACs"/>
  <node id="channel0" address="0x4000" mode="port" size="3" description="commands to a channel chip, and its replies"/>
  <node id="channel1" address="0x4002" mode="port" size="3"/>
  <node id="channel2" address="0x4004" mode="port" size="3"/>
  <node id="channel3" address="0x4006" mode="port" size="3"/>
  <node id="channel4" address="0x4008" mode="port" size="3"/>
</node>
