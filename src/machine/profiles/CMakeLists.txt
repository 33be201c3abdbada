contend_part(profiles USES contend_support)
file(GLOB profiles CONFIGURE_DEPENDS *.json)
contend_embed(contend_profiles built_in_profile_files ${profiles})
