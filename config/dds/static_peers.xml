<?xml version="1.0" encoding="UTF-8"?>
<!-- For a fleet that lists its computers in ROS_STATIC_PEERS. By itself, Fast DDS looks for only
     the first four processes on each, and a robot has more. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>fleet_udp</transport_id>
      <type>UDPv4</type>
      <non_blocking_send>true</non_blocking_send>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="geese_swarm_static_peers" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>fleet_udp</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
