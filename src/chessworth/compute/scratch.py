from chessworth.compute.atomic import final_name as final_name
