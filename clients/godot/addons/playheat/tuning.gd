extends RefCounted
## One reply of the service. A new one tunes nothing.

# Floats throughout, which is how Godot reads every JSON number.
const DEFAULT_DDA := {
	"rule": "formula",
	"fights": 5.0,
	"win_rate": 0.7,
	"win_weight": 0.4,
	"seconds": 30.0,
	"seconds_weight": 0.008,
	"health": 0.55,
	"health_weight": 0.8,
	"min": 0.6,
	"max": 1.5,
	"ramp": [0.0, 0.0, 0.0, 0.0, 0.5],
	"streak": 3.0,
	"spare_seconds": 10.0,
	"ease": 0.85,
	"push": 1.15,
}

## What every event is tagged with.
var tags := {}
var dda := {}

var _knobs := {}
var _levels := {}
var _experience := []
var _points := {}
var _caps := {}
var _valid := true
# The game's own random sequence must not depend on the network.
var _random := RandomNumberGenerator.new()


func _init() -> void:
	dda = DEFAULT_DDA.duplicate()


## Says whether [param reply] is a tuning. If it is not, this object is of no further use.
func read(reply: Dictionary) -> bool:
	var version := _whole(reply.get("version"))
	_knobs = _member(reply, "knobs", {})
	_levels = _member(reply, "levels", {})
	_require_all(_levels.values(), TYPE_DICTIONARY)
	var arms: Dictionary = _member(reply, "tags", {})
	_require_all(arms.values(), TYPE_STRING)
	if version > 0:
		tags = arms.duplicate()
		tags["tuning"] = str(version)

	var tuned_dda: Dictionary = _member(reply, "dda", {})
	for member: String in DEFAULT_DDA:
		dda[member] = _member(tuned_dda, member, DEFAULT_DDA[member])
	_require_all(dda["ramp"], TYPE_FLOAT)

	var character: Dictionary = _member(reply, "character", {})
	_experience = _member(character, "experience", [])
	_caps = _member(character, "caps", {})
	_require_all(_experience + _caps.values(), TYPE_FLOAT)
	if typeof(character.get("points")) != TYPE_NIL:
		var points: Dictionary = _member(character, "points", {})
		for member: String in ["base", "min", "max"]:
			_points[member] = _whole(points.get(member))
		_require(_points["min"] <= _points["max"])
	return _valid


func knob(knob_name: String, fallback: Variant, level: String) -> Variant:
	var own: Dictionary = _levels.get(level, {})
	var value: Variant = own.get(knob_name, _knobs.get(knob_name))
	if value is float and is_finite(value):
		if fallback is int:
			return roundi(value)
		return value if fallback is float else fallback
	if value is String and (fallback is String or fallback is StringName):
		return value
	return value if value is bool and fallback is bool else fallback


func experience(character_level: int, fallback: float) -> float:
	if character_level >= 1 and character_level <= _experience.size():
		return _experience[character_level - 1]
	return fallback


func level_up_points(fallback: int) -> int:
	if _points.is_empty():
		return fallback
	return _points["base"] + _random.randi_range(_points["min"], _points["max"])


func stat_cap(stat: String, fallback: int) -> int:
	return roundi(_caps[stat]) if _caps.has(stat) else fallback


# A missing member is the usual one, and any other must have its type.
func _member(members: Dictionary, member: String, usual: Variant) -> Variant:
	var value: Variant = members.get(member)
	if typeof(value) == TYPE_NIL or not _require(_is_a(value, typeof(usual))):
		return usual
	return value


func _whole(value: Variant) -> int:
	if _require(_is_a(value, TYPE_FLOAT) and value >= 0.0 and value == floorf(value)):
		return int(value)
	return 0


func _require_all(values: Array, type: int) -> void:
	for value: Variant in values:
		_require(_is_a(value, type))


func _require(holds: bool) -> bool:
	_valid = _valid and holds
	return holds


static func _is_a(value: Variant, type: int) -> bool:
	return typeof(value) == type and (type != TYPE_FLOAT or is_finite(value))
