contend_part(support USES nlohmann_json::nlohmann_json)
