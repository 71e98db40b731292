extends RefCounted
## A player's latest fights, and the multiplier that they call for. Arithmetic only.

const Tuning := preload("tuning.gd")
const MOST_FIGHTS := 50

var _fights: Array[Fight] = []


class Fight:
	var level: String
	var won: bool
	var seconds: float
	var health: float


func record(level: String, won: bool, seconds: float, health_left: float) -> void:
	if not is_finite(seconds) or seconds < 0.0:
		return
	var fight := Fight.new()
	fight.level = level
	fight.won = won
	fight.seconds = seconds
	fight.health = minf(health_left, 1.0) if won and health_left > 0.0 else 0.0
	_fights.append(fight)
	if _fights.size() > MOST_FIGHTS:
		_fights.pop_front()


func forget() -> void:
	_fights.clear()


## Waves count from 1, so 0 is no wave.
func multiplier(tuning: Tuning, wave: int) -> float:
	var dda := tuning.dda
	var rule: String = dda["rule"]
	if _fights.is_empty() or (rule != "formula" and rule != "streak"):
		return 1.0
	var unbounded := _by_formula(tuning) if rule == "formula" else _by_streak(tuning)
	var full := minf(maxf(unbounded, dda["min"]), dda["max"])
	var ramp: Array = dda["ramp"]
	if wave >= 1 and wave <= ramp.size():
		return 1.0 + (full - 1.0) * ramp[wave - 1]
	return full


func _by_formula(tuning: Tuning) -> float:
	var dda := tuning.dda
	var count := mini(_window(dda["fights"]), _fights.size())
	var wins := 0.0
	var seconds_over := 0.0
	var health := 0.0
	for at in range(_fights.size() - count, _fights.size()):
		var fight := _fights[at]
		wins += 1.0 if fight.won else 0.0
		seconds_over += fight.seconds - _target(tuning, fight)
		health += fight.health
	return (
		1.0
		+ dda["win_weight"] * (wins / count - dda["win_rate"])
		- dda["seconds_weight"] * seconds_over / count
		+ dda["health_weight"] * (health / count - dda["health"])
	)


func _by_streak(tuning: Tuning) -> float:
	var dda := tuning.dda
	var count := _window(dda["streak"])
	if _fights.size() < count:
		return 1.0
	var losses := 0
	var easy_wins := 0
	for at in range(_fights.size() - count, _fights.size()):
		var fight := _fights[at]
		var limit: float = tuning.knob("time_limit", _target(tuning, fight), fight.level)
		if not fight.won:
			losses += 1
		elif limit - fight.seconds > dda["spare_seconds"]:
			easy_wins += 1
	if losses == count:
		return dda["ease"]
	return dda["push"] if easy_wins == count else 1.0


static func _target(tuning: Tuning, fight: Fight) -> float:
	return tuning.knob("dda_seconds", tuning.dda["seconds"], fight.level)


static func _window(fights: float) -> int:
	return int(clampf(fights, 1.0, MOST_FIGHTS))
