contend_part(check)
