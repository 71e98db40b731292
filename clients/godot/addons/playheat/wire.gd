extends RefCounted
## What the sender and the tuner both know about talking to the service.


## [param url] is the service's address, with or without the events route.
static func route_url(url: String, route: String) -> String:
	return url.strip_edges().rstrip("/").trim_suffix("/v1/events") + route


## Empty if there is no such header. [param header_name] is in lower case.
static func header(headers: PackedStringArray, header_name: String) -> String:
	for line in headers:
		if line.to_lower().begins_with(header_name + ":"):
			return line.substr(header_name.length() + 1).strip_edges()
	return ""


## Empty if it is not a JSON object, for which [method JSON.parse_string] would print an error.
static func json_object(bytes: PackedByteArray) -> Dictionary:
	var json := JSON.new()
	if bytes.slice(0, 1).get_string_from_ascii() == "{":
		if json.parse(bytes.get_string_from_utf8()) == OK:
			return json.data
	return {}


static func refusal(code: int, answer: Dictionary) -> String:
	return "HTTP %d: %s" % [code, answer.get("detail", "not an answer from playheat")]
