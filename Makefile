.PHONY: install demo talk test
.DELETE_ON_ERROR:

UV := .tools/uv/bin/uv
BOT := models/pharmacy.tar.gz

export RASA_TELEMETRY_ENABLED := false
export HF_HUB_DISABLE_TELEMETRY := 1
export TF_CPP_MIN_LOG_LEVEL := 3
export SQLALCHEMY_SILENCE_UBER_WARNING := 1
# Trust the system's certificates, as behind a company's proxy.
export UV_NATIVE_TLS := 1

install: .venv/installed

demo: $(BOT)
	.venv/bin/python demo/play.py

talk: $(BOT)
	.venv/bin/python demo/talk.py

test: .venv/installed
	.venv/bin/pytest

$(BOT): .venv/installed config.yml $(shell find domain data middleware/reheard rasa_components -type f -not -path '*/__pycache__/*')
	@mkdir -p models && echo "Training the example bot, which takes about a minute..."
	.venv/bin/rasa train -d domain --fixed-model-name pharmacy >models/log 2>&1 || { cat models/log; exit 1; }

.venv/installed: pyproject.toml | $(UV)
	test -x .venv/bin/python || $(UV) venv --seed --python 3.10 .venv
	$(UV) pip install --python .venv --compile-bytecode --editable . --requirements pyproject.toml --all-extras --group dev
	scripts/install_spacy_model.sh .venv/bin/python
	touch $@

# From /, because here pyenv would obey .python-version, and that Python may be yet to install.
$(UV):
	cd / && { python3 -m pip install --quiet --target "$(CURDIR)/.tools/uv" uv==0.14.0 || \
		{ python3 -m venv "$(CURDIR)/.tools/uv" && "$(CURDIR)/.tools/uv/bin/pip" install --quiet uv==0.14.0; }; }
