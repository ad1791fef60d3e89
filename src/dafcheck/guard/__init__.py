"""Did this edit keep the code and the specification?"""
