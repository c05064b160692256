"""Why a type holds, is predicted, or is not; and what contradicts what."""
