-- The next :count statements on river_job that match :pattern never get an answer, as on a
-- connection that has silently died. Every other statement is served as usual.
CREATE SEQUENCE matched;

CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_query() ~ TG_ARGV[0] THEN
        IF nextval('matched') <= TG_ARGV[1]::int THEN
            RAISE LOG 'stalling a statement that matches %', TG_ARGV[0];
            PERFORM pg_sleep_for('1 day');
        END IF;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER stall BEFORE INSERT OR UPDATE ON river_job
    FOR EACH STATEMENT EXECUTE FUNCTION stall(:'pattern', :'count');
