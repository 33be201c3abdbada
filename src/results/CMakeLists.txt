find_package(Boost REQUIRED)
contend_part(results USES contend_support Boost::headers)
