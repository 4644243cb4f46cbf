from .json import diagnostics_json as diagnostics_json
