<?xml version="1.0" encoding="UTF-8"?>
<!-- The registers of the AMC13's T1 board that the bench uses, in uHAL's form. -->
<node id="amc13">
  <node id="action" address="0x0" permission="w" description="each bit written starts an action">
    <node id="reset" mask="0x1" permission="w" description="general reset; drops events not yet sent"/>
    <node id="reset_counters" mask="0x2" permission="w"/>
    <node id="reset_link" mask="0x4" permission="w" description="restarts the data link; needed after its address or port changed"/>
    <node id="send_burst" mask="0x400" permission="w" description="one burst of local triggers; ends continuous ones"/>
    <node id="reset_event_number" mask="0x800" permission="w"/>
    <node id="continuous" mask="0x4000000" permission="w" description="local triggers without end"/>
  </node>
  <node id="serial" address="0x0" mask="0xFF000000" permission="r"/>
  <node id="control" address="0x1">
    <node id="run" mask="0x1" description="run mode: build events"/>
    <node id="daq_link" mask="0x2" description="send events on TCP"/>
    <node id="local_triggers" mask="0x4" description="take triggers from the local generator, and not from the timing system"/>
    <node id="ttc_loopback" mask="0x100" description="put a clock on the TTC cage's output, for a loop-back fibre"/>
    <node id="firmware" mask="0xFFFF0000" permission="r"/>
  </node>
  <node id="slots" address="0x3">
    <node id="enabled" mask="0xFFF" description="slots that get the clock and triggers; bit 0 is slot 1"/>
    <node id="sfp_enabled" mask="0x7000" description="ports for the data link"/>
    <node id="ready" mask="0x0FFF0000" permission="r" description="slots whose link is up"/>
    <node id="link_down" mask="0x10000000" permission="r" description="the data link of the first port is down"/>
    <node id="sfp_down" mask="0x70000000" permission="r" description="ports whose data link is down"/>
  </node>
  <node id="cages" address="0x4" permission="r" description="the optical modules">
    <node id="link_absent" mask="0x1" permission="r" description="the first data port has no module"/>
    <node id="ttc_absent" mask="0x8" permission="r" description="the TTC cage has no module"/>
    <node id="link_dark" mask="0x10" permission="r" description="the first data port receives no light"/>
    <node id="ttc_lost" mask="0x80" permission="r" description="the TTC input has no signal, or is not locked to it"/>
  </node>
  <node id="source_id" address="0x7" mask="0xFFF"/>
  <node id="tts" address="0x19" mask="0xF000" permission="r" description="8 ready, 1 overflow warning, 2 sync lost, 4 busy, 12 error"/>
  <node id="board_tts" address="0x19" mask="0x1F0000" permission="r" description="of any enabled board: 1 overflow warning, 2 busy, 4 sync lost, 8 error, 16 disconnected"/>
  <node id="tts_ignored" address="0x1A" mask="0xFFF" description="slots whose TTS state is ignored; bit 0 is slot 1"/>
  <node id="local_trigger" address="0x1C">
    <node id="spacing" mask="0xFFFF" description="orbits or crossings, less one"/>
    <node id="burst" mask="0x0FFF0000" description="triggers in a burst, less one"/>
    <node id="rules" mask="0x30000000"/>
    <node id="kind" mask="0xC0000000" description="0 by orbit, 2 by crossing, 3 random"/>
  </node>
  <node id="triggers" address="0x46" permission="r" description="triggers accepted">
    <node id="lo" address="0x0" permission="r"/>
    <node id="hi" address="0x1" mask="0xFFFF" permission="r"/>
  </node>
  <node id="run_time" address="0x48" permission="r" description="clock ticks in run mode">
    <node id="lo" address="0x0" permission="r"/>
    <node id="hi" address="0x1" mask="0xFFFF" permission="r"/>
  </node>
  <node id="ready_time" address="0x4A" permission="r" description="clock ticks ready for a trigger">
    <node id="lo" address="0x0" permission="r"/>
    <node id="hi" address="0x1" mask="0xFFFF" permission="r"/>
  </node>
  <node id="link_address" address="0x1C1C" description="IPv4 address of the 10 GbE port"/>
</node>
