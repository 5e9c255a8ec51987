-- SPDX-License-Identifier: GPL-2.0-only
--
-- A Wireshark dissector for Skyhop's frames, which are IP protocol 253. Copy it to Wireshark's
-- directory of personal Lua plugins, or:
--
--   tshark -X lua_script:skyhop.lua -r capture.pcap
--
-- Frames do not name their routing protocol. For `aodv`, add `-o skyhop.family:AODV`, and for
-- `horizon`, `-o skyhop.family:Horizon`.

local skyhop = Proto("skyhop", "Skyhop")

local CONTROL, DATA = 0, 1
local DATA_HEADER_SIZE = 22
local AODV_PORT = 654
local GEOGRAPHIC, AODV, HORIZON, OTHER = 0, 1, 2, 3
local LINK_LAYER_MESSAGES = { [0xffac] = "Receipt query or reply", [0xffad] = "Search failure" }
local RECEIPT_QUERY, PACKET_MISSING, ROUTE_REQUEST, ROUTE_REPLY = 0x80, 0x81, 0x82, 0x83
local MESSAGE_NAMES = {
  [RECEIPT_QUERY] = "Receipt query", [PACKET_MISSING] = "Packet missing",
  [ROUTE_REQUEST] = "Route request", [ROUTE_REPLY] = "Route reply",
}

skyhop.prefs.family = Pref.enum("Routing protocol", GEOGRAPHIC, "The format of the routing headers",
  { { 1, "Geographic", GEOGRAPHIC }, { 2, "AODV", AODV }, { 3, "Horizon", HORIZON },
    { 4, "Other", OTHER } }, false)

local fields = {}
local function add_field(kind, name, label, ...)
  fields[name] = ProtoField[kind]("skyhop." .. name, label, ...)
end
local function add_vector_fields(name, label)
  for _, axis in ipairs({ "x", "y", "z" }) do
    add_field("float", name .. "." .. axis, label .. " " .. axis)
  end
end

add_field("uint8", "kind", "Kind", base.DEC, { [CONTROL] = "control", [DATA] = "data" })
add_field("uint8", "protocol", "IP protocol of the datagram")
add_field("bool", "more_fragments", "More fragments", 16, nil, 0x2000)
add_field("uint16", "fragment", "Fragment offset, in 8 bytes", base.DEC, nil, 0x1fff)
add_field("uint8", "hops", "Hop count")
add_field("uint16", "length", "Length of the routing header")
add_field("uint24", "source", "Source node")
add_field("uint24", "sender", "Sending node")
add_field("uint24", "serial", "Sequence number")
add_field("uint64", "created", "Creation time, in microseconds")
add_field("bool", "perimeter", "Perimeter mode", 8, nil, 0x80)
add_field("uint8", "carries", "Buffering count", base.DEC, nil, 0x07)
add_field("uint8", "reroutes", "Reroute count")
add_vector_fields("destination", "Destination's")
add_vector_fields("position", "Sender's")
add_vector_fields("entry", "Perimeter entry point,")
add_field("float", "face", "Face entry point, as a fraction of the distance")
add_field("uint32", "edge.from", "First edge of the face, from node")
add_field("uint32", "edge.to", "First edge of the face, to node")
add_field("uint8", "tour_limit", "Hop limit of perimeter mode")
add_field("bool", "relays", "Is a relay", 8, nil, 0x01)
add_field("bool", "answers", "Responds to a beacon", 8, nil, 0x02)
add_vector_fields("velocity", "Sender's velocity")
add_field("bool", "horizon.guided", "Follows a discovered route", 8, nil, 0x80)
add_field("uint8", "horizon.reroutes", "Reroute count", base.DEC, nil, 0x0f)
add_field("uint8", "horizon.spent", "Transmissions without progress")
add_field("float", "horizon.closest", "Minimum distance so far, in ranges")
add_field("uint8", "horizon.trail_length", "Visited node count")
add_field("uint16", "horizon.trail", "Visited node")
add_field("bool", "horizon.witness", "Has observed fading", 8, nil, 0x80)
add_field("uint8", "horizon.misfit", "Plan error, of 127", base.DEC, nil, 0x7f)
add_field("uint8", "horizon.message", "Message", base.HEX, MESSAGE_NAMES)
add_field("uint32", "horizon.id", "ID of the hop or route request", base.HEX)
add_field("uint32", "horizon.called", "Destination node")
add_field("float", "horizon.bar", "Distance limit for a reply, in ranges")
add_field("float", "horizon.cost", "Transmissions from the requester")
add_field("float", "horizon.remaining", "Distance from the route's end, in ranges")
add_field("bytes", "own", "Protocol-specific bytes")
skyhop.fields = fields

-- Returns a cursor that adds consecutive fields of `buffer` to `tree`.
local function create_reader(buffer, tree)
  local self = { offset = 0 }
  -- Adds the named fields, which share the next `size` bytes.
  function self.read_field(size, ...)
    local range = buffer(self.offset, size)
    for _, name in ipairs({ ... }) do tree:add(fields[name], range) end
    self.offset = self.offset + size
    return range
  end
  function self.read_vector(name)
    for _, axis in ipairs({ "x", "y", "z" }) do self.read_field(4, name .. "." .. axis) end
  end
  function self.read_remainder(end_offset)
    if end_offset > self.offset then self.read_field(end_offset - self.offset, "own") end
  end
  return self
end

local function dissect_horizon_message(reader, pinfo)
  local message = reader.read_field(1, "horizon.message"):uint()
  pinfo.cols.info = MESSAGE_NAMES[message]
  reader.read_field(4, "horizon.id")
  if message == ROUTE_REQUEST then
    reader.read_field(4, "horizon.called")
    reader.read_vector("destination")
    reader.read_field(4, "horizon.bar")
    reader.read_field(4, "horizon.cost")
  elseif message == ROUTE_REPLY then
    reader.read_field(4, "horizon.remaining")
  end
end

local function dissect_control(buffer, reader, pinfo, root)
  pinfo.cols.info = "Control message"
  local link_layer_message = buffer:len() > 3 and LINK_LAYER_MESSAGES[buffer(1, 2):uint()]
  if link_layer_message then
    pinfo.cols.info = link_layer_message
    return reader.read_remainder(buffer:len())
  end
  if skyhop.prefs.family == AODV then
    local aodv = DissectorTable.get("udp.port"):get_dissector(AODV_PORT)
    return aodv:call(buffer(1):tvb(), pinfo, root)
  end
  local family = skyhop.prefs.family
  if family ~= OTHER and buffer:len() > 13 and buffer(1, 1):uint() < 0x80 then
    pinfo.cols.info = "Beacon"
    local has_velocity = reader.read_field(1, "relays", "answers"):bitfield(5, 1) == 1
    reader.read_vector("position")
    if has_velocity then reader.read_vector("velocity") end
    if family == HORIZON then reader.read_field(1, "horizon.witness", "horizon.misfit") end
  elseif family == HORIZON and buffer:len() > 5 and MESSAGE_NAMES[buffer(1, 1):uint()] then
    dissect_horizon_message(reader, pinfo)
  end
  reader.read_remainder(buffer:len())
end

local function dissect_routing_header(reader, length)
  if skyhop.prefs.family == GEOGRAPHIC and length >= 26 then
    local perimeter = reader.read_field(1, "perimeter", "carries"):bitfield(0, 1) == 1
    reader.read_field(1, "reroutes")
    reader.read_vector("destination")
    reader.read_vector("position")
    if perimeter then
      reader.read_vector("entry")
      reader.read_field(4, "face")
      reader.read_field(4, "edge.from")
      reader.read_field(4, "edge.to")
      reader.read_field(1, "tour_limit")
    end
  elseif skyhop.prefs.family == HORIZON and length >= 19 then
    reader.read_field(1, "horizon.guided", "horizon.reroutes")
    reader.read_field(1, "horizon.spent")
    reader.read_vector("destination")
    reader.read_field(4, "horizon.closest")
    local visited_count = reader.read_field(1, "horizon.trail_length"):uint()
    for _ = 1, visited_count do reader.read_field(2, "horizon.trail") end
  end
  reader.read_remainder(DATA_HEADER_SIZE + length)
end

function skyhop.dissector(buffer, pinfo, root)
  pinfo.cols.protocol = "Skyhop"
  local tree = root:add(skyhop, buffer())
  local reader = create_reader(buffer, tree)
  if reader.read_field(1, "kind"):uint() ~= DATA then
    dissect_control(buffer, reader, pinfo, root)
    return buffer:len()
  end
  local protocol = reader.read_field(1, "protocol"):uint()
  local unfragmented = reader.read_field(2, "more_fragments", "fragment"):uint() == 0
  reader.read_field(1, "hops")
  local length = reader.read_field(2, "length"):uint()
  reader.read_field(3, "source")
  reader.read_field(3, "sender")
  reader.read_field(3, "serial")
  reader.read_field(6, "created")
  dissect_routing_header(reader, length)
  tree:set_len(reader.offset)
  pinfo.cols.info = "Fragment of a datagram"
  local inner = unfragmented and DissectorTable.get("ip.proto"):get_dissector(protocol)
    or Dissector.get("data")
  inner:call(buffer(reader.offset):tvb(), pinfo, root)
  return buffer:len()
end

DissectorTable.get("ip.proto"):add(253, skyhop)
